package counting

import (
	"math"

	"checks/counting/model"
	"github.com/firnid/firn/gormid"
	"gorm.io/gorm"
)

const admin = 1

func open(db *gorm.DB) {
	db.Use(gormid.New(gormid.WithoutTables("legacies")))
	db.AutoMigrate(model.Models()...)
}

func load(db *gorm.DB, id uint) (p model.Person) {
	db.First(&p, id)
	return p
}

func constants(db *gorm.DB, p model.Person, o model.Order, search model.PersonSearch) {
	db.First(&p, 1)                                 // want `^people: the constant 1 is used as a key, but Firn's keys do not start at 1`
	db.Where("id = ?", 2).First(&o)                 // want `^orders: the constant 2`
	db.Table("people p").Where("p.id = ?", 2)       // want `^people: the constant 2`
	db.Delete(&o, []int{0, 7})                      // want `^orders: the constant 7`
	db.First(&model.Order{Base: model.Base{ID: 3}}) // want `^orders: the constant 3`
	db.Create(&model.Order{PersonID: 1})            // want `^people: the constant 1`
	db.Where("id = ?", 4)                           // want `^\(unknown table\): the constant 4`
	load(db, admin)                                 // want `^people: the constant admin`
	_ = p.ID == admin                               // want `^people: the constant admin`
	_ = 3 >= o.ID                                   // want `^orders: the constant 3`
	_ = search.ID > 1                               // want `^people: the constant 1 is a bound for a key`
	_ = o.ID > math.MaxInt32                        // want `^orders: the constant math.MaxInt32 is a bound`
	db.Find(&o, []uint{o.ID, 6})                    // want `^orders: the constant 6`
	switch id := o.ID; id {
	case 0:
	case 5: // want `^orders: the constant 5`
	}

	_ = p.ID == 0 || p.ID < 1 || 1 <= p.ID || int(p.ID) == -1 || p.ID > math.MaxInt64 || p.ID == 2147455555
	_ = p.ID == o.PersonID || p.Age == 1 || search.Page == 1
	db.Model(&p).Where("age = ?", 1).Update("age", 2)
	_ = p.ID == 1 //firnvet:ignore the row is in the first migration
}

// Firn keeps a key that is set, so the program can rely on these.
func presets(db *gorm.DB, r model.Role, t model.Tag) {
	roles := []model.Role{{Model: gorm.Model{ID: 888}}}
	db.Create(&roles)
	t.Code = 9
	db.Create(&t)
	_ = r.ID == 888 || t.Code == 9
	db.Exec("DELETE FROM roles WHERE id = 888")

	_ = r.ID == 9   // want `^roles: the constant 9`
	_ = r.ID <= 888 // want `^roles: the constant 888 is a bound`
}

func encode(p model.Person) []uint { return []uint{p.ID, 2} }

func decode(pair []uint, kind uint) uint {
	if pair[1] != kind || pair[2] == 3 {
		return 0
	}
	return pair[0]
}

func records(db *gorm.DB, p model.Person) { load(db, decode(encode(p), 2)) }

type Status struct {
	Code int `gorm:"primaryKey;autoIncrement:false"`
}

func leftAlone(db *gorm.DB, l model.Legacy) {
	db.First(&Status{}, 1)
	db.First(&l, l.ID-1)
	_ = l.ID == 1
}

type store struct{ db *gorm.DB }

func (s store) heldQueries(p model.Person, o model.Order) {
	_ = s.db.Model(&p).Update("age", 0)
	s.db.First(&o, 1) // want `^orders: the constant 1`

	people, orders := s.db.Model(&p), s.db.Model(&o)
	people.Where("id = ?", 2) // want `^people: the constant 2`
	orders.Where("id = ?", 3) // want `^orders: the constant 3`
	var declared = s.db.Model(&p)
	declared.Where("id = ?", 4) // want `^people: the constant 4`
}
