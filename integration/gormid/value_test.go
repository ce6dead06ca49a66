//go:build go1.24

package gormid

import (
	"encoding/json"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

var valueCases = table{
	"a value for an ID column is checked as Scan would check it": func(e *env) {
		var decoded row
		e.must(json.Unmarshal(fmt.Appendf(nil, `{"owner_id": %d}`, firstID), &decoded))
		type request struct {
			OwnerID any `gorm:"type:bigint"`
		}
		toy := Toy{OwnerID: 5}
		e.ok(e.db.Create(&toy))
		known := e.open(e.pool, &gorm.Config{}, e.ids, gormid.WithModels(&Toy{}))
		for _, bad := range []any{decoded["owner_id"], float32(1 << 24), 1.5, "abc", "1e18", "", true} {
			set := clause.Assignments(row{"owner_id": bad})
			for _, result := range []*gorm.DB{
				e.db.Model(&toy).Updates(row{"OwnerID": bad}),
				e.db.Model(&toy).UpdateColumn("owner_id", bad),
				e.db.Model(&toy).Updates(request{bad}),
				e.db.Model(&toy).Clauses(set).Updates(row{}),
				e.db.Model(&Toy{}).Create([]row{{"owner_id": 1}, {"owner_id": bad}}),
				e.db.Clauses(clause.OnConflict{Columns: columns("id"), DoUpdates: set}).Create(&toy),
				known.Table("toys").Where("id = ?", toy.ID).Update("owner_id", bad),
			} {
				e.failsWith(result, sqltype.ErrInvalid)
				e.fails(result, "Toy.OwnerID")
			}
			e.ok(e.db.Model(&toy).Omit("OwnerID").Updates(row{"owner_id": bad, "owner_type": "left out"}))
		}
		equal(e, "struct", toy.OwnerID, 5)
		e.selects(list(5), "SELECT owner_id FROM toys")

		for _, good := range []any{firstID, ptr(firstID), int64(firstID), firstID.String(), json.Number(firstID.String()), gorm.Expr("owner_id + 0"), e.db.Raw("SELECT " + firstID.String())} {
			e.ok(e.db.Model(&Toy{ID: toy.ID}).Update("owner_id", good))
			e.selects(list(firstID), "SELECT owner_id FROM toys")
		}
		for _, good := range []any{7.0, nil} {
			e.ok(e.db.Model(&toy).Update("owner_id", good))
		}
	},
	"a rounded float is refused in integer keys and foreign keys, and nowhere else": func(e *env) {
		type Event struct {
			ID            uint
			UserID, Nanos int64
		}
		db, rounded := e.withIntegerKeys(), float64(firstID)
		e.migrate(db, &Event{})
		events := db.Model(&Event{}).Session(&gorm.Session{})
		e.failsWith(events.Create(row{"id": rounded}), sqltype.ErrInvalid)
		e.failsWith(events.Create(row{"user_id": rounded}), sqltype.ErrInvalid)
		e.ok(db.Attrs(row{"user_id": 7.0, "nanos": rounded}).FirstOrCreate(&Event{}))
		e.ok(db.Where("user_id", 7).Delete(&Event{}))
		e.ok(events.Create(row{"user_id": 7.0, "nanos": rounded}))
		for _, result := range []*gorm.DB{
			db.Delete(&Event{}, rounded),
			db.Delete(&Event{}, []any{1, rounded}),
			db.Delete(&Event{}, row{"id": rounded}),
			db.Delete(&Event{}, "nanos > ? AND events.id = ?", 0, rounded),
			db.Find(&[]Event{}, "user_id NOT IN (?)", []float64{rounded}),
			db.Not("user_id", rounded).Find(&[]Event{}),
		} {
			e.failsWith(result, sqltype.ErrInvalid)
		}
		e.ok(db.Find(&[]Event{}, "user_id = ? AND nanos > ?", 7.0, rounded))
		e.count("events", 1)
	},
	"a slice of struct keys is not taken for rows": func(e *env) {
		db, rows := e.open(e.pool, &gorm.Config{}, e.ids, gormid.WithModels(&Typed{})), []Typed{{Name: "a"}, {Name: "b"}}
		e.ok(db.Create(&rows))
		keys := []TypedID{rows[0].ID, rows[1].ID}
		for _, db := range []*gorm.DB{e.db, db} {
			e.fails(db.Find(&[]Typed{}, keys), "[]TypedID", "sqltype.Of[Typed]")
			e.failsWith(db.Delete(&Typed{}, keys), gorm.ErrInvalidData)
			equal(e, "rows for one key", db.Find(&[]Typed{}, keys[:1]).RowsAffected, 1)
		}
		e.count("typeds", 2)
	},
	"NullIDs are plucked from a table without a model": func(e *env) {
		e.ok(e.db.Create(&Tag{}))
		var ids []sqltype.NullID
		e.ok(e.db.Table("tags").Pluck("id", &ids))
		equal(e, "ID", ids[0], sqltype.NullID{ID: firstID, Valid: true})
	},
}
