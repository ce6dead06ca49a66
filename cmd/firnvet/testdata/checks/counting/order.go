package counting

import (
	"cmp"
	"maps"
	"slices"

	"checks/counting/model"
	"gorm.io/gorm"
)

// The analyzer reports none of these. The command lists each line that says "order:".
func order(db *gorm.DB, a, b model.Node, cursor uint, byAge bool) {
	var policy model.Policy
	db.Order("id DESC").Limit(1).First(&policy)           // order: policies
	db.Last(&policy)                                      // order: policies
	db.Raw("SELECT * FROM roles r ORDER BY name, r.id")   // order: roles
	db.Raw("SELECT * FROM roles WHERE id > ?", cursor)    // order: roles
	db.Table("roles").Select("min(id)").Scan(new(uint64)) // order: roles
	_ = a.ID < b.ID                                       // order: nodes
	_ = cmp.Compare(a.ID, b.ID)                           // order: nodes

	ids, up := []model.NodeID{a.ID, b.ID}, map[model.NodeID]bool{a.ID: true}
	slices.Sort(ids)                 // order: nodes
	_ = slices.Max(ids)              // order: nodes
	_ = slices.Sorted(maps.Keys(up)) // order: nodes
	slices.Sort([]int{1, len(ids)})

	by := "id desc"
	if byAge {
		by = "age"
	}
	page := db.Where("id >= ?", cursor) // order: people
	page = page.Order(by)               // order: people
	page.Find(&[]model.Person{})

	db.Order("person_id").Where("id <> ?", cursor).Find(&[]model.Order{})
	db.Order("id").Find(&[]model.Legacy{})
	db.Exec("SELECT setval('roles_id_seq', (SELECT MAX(id) FROM roles))")
}
