//go:build go1.24

package gormid

import (
	"fmt"
	"strings"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// resultCases cover what the plugin learns from an upsert's own result.
var resultCases = table{
	"an upsert that changes the conflict column": func(e *env) {
		renamed := gorm.Expr("tags.name || '!'")
		if e.Kind.IsMySQL() {
			renamed = gorm.Expr("CONCAT(name, '!')")
		}
		rename := clause.OnConflict{Columns: columns("name"), DoUpdates: clause.Assignments(row{"name": renamed})}
		some := rename
		some.Where = where("tags.name <> 'e'")
		e.ok(e.db.Create([]Tag{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}, {Name: "f"}}))
		one, many, maps, conditional := Tag{Name: "a"}, []Tag{{Name: "b"}, {Name: "new"}, {Name: "c"}}, []row{{"name": "d"}}, []Tag{{Name: "e"}, {Name: "f"}}
		e.ok(e.db.Clauses(rename).Create(&one))
		e.ok(e.db.Clauses(rename).Create(&many))
		e.ok(e.db.Model(&Tag{}).Clauses(rename).Create(maps))
		e.ok(e.db.Clauses(some).Create(&conditional))
		for i, got := range list(one.ID, many[0].ID, many[2].ID, maps[0]["id"].(sqltype.ID), conditional[0].ID, conditional[1].ID) {
			equal(e, fmt.Sprint("key ", i), got, firstID+sqltype.ID(i))
		}
		e.stored(many[1].ID, "tags", "name = 'new'")
	},
	"an upsert that updates adds no query, but for a batch on MySQL": func(e *env) {
		e.ok(e.db.Create([]Tag{{Name: "a"}, {Name: "b"}}))
		db := e.db.Clauses(clause.OnConflict{Columns: columns("name"), UpdateAll: true}).Session(&gorm.Session{})
		tags := []Tag{{Name: "a"}, {Name: "c"}, {Name: "d"}, {Name: "b"}}
		equal(e, "added queries", e.lookups(func() {
			e.ok(db.Create(&tags[0]))
			e.ok(db.Create(&tags[1]))
		}), 0)
		if added := e.lookups(func() { e.ok(db.Create(tags[2:])) }); e.Kind != testdb.MySQL {
			equal(e, "added queries for a batch", added, 0)
		}
		for _, tag := range tags {
			e.stored(tag.ID, "tags", "name = ?", tag.Name)
		}
	},
	"RowsAffected counts the rows that DoNothing inserted": func(e *env) {
		if e.Kind == testdb.MySQL {
			return // these tests run it with clientFoundRows
		}
		e.ok(e.db.Create(&Tag{Name: "a"}))
		e.ok(e.db.Create(&Plain{Name: "a"}))
		db := e.db.Clauses(doNothing).Session(&gorm.Session{})
		equal(e, "one skipped", db.Create(&Tag{Name: "a"}).RowsAffected, 0)
		equal(e, "a batch", db.Create([]Tag{{Name: "b"}, {Name: "a"}, {Name: "c"}}).RowsAffected, 2)
		equal(e, "a preset key", db.Create([]Tag{{Name: "d"}, {ID: firstID, Name: "a"}}).RowsAffected, 1)
		if e.Kind != testdb.MariaDB { // where GORM counts what RETURNING gives for an integer key
			equal(e, "integer keys", db.Create([]Plain{{Name: "b"}, {Name: "a"}, {Name: "c"}}).RowsAffected, 2)
		}
	},
	"returned values go to their own rows": func(e *env) {
		if e.Kind.IsMySQL() {
			return // it skips no row in RETURNING, if it has that
		}
		e.ok(e.db.Create(&Account{Phone: ptr("1"), Rank: 1}))
		accounts := []Account{{Phone: ptr("1")}, {Phone: ptr("2")}}
		e.ok(e.db.Clauses(doNothing).Create(&accounts))
		equal(e, "defaults", [2]int{accounts[0].Rank, accounts[1].Rank}, [2]int{0, 7})

		inserted := []Account{{Phone: ptr("1")}, {Phone: ptr("3")}, {Phone: ptr("3")}}
		e.ok(e.db.Clauses(doNothing, clause.Returning{}).Create(&inserted))
		equal(e, "rows left by Returning{}", len(inserted), 1)
		equal(e, "default", inserted[0].Rank, 7)
		e.stored(inserted[0].ID, "accounts", "phone = '3'")
	},
	"a key that GORM may not read is looked up": func(e *env) {
		type WriteOnly struct {
			ID   sqltype.ID `gorm:"->:false;<-:create"`
			Name string     `gorm:"unique"`
		}
		e.ok(e.db.Create(&Tag{Name: "a"}))
		rows := []WriteOnly{{Name: "b"}, {Name: "a"}}
		e.ok(e.db.Table("tags").Clauses(doNothing).Create(rows))
		for _, r := range rows {
			e.stored(r.ID, "tags", "name = ?", r.Name)
		}
	},
	"the application keeps its own use of LAST_INSERT_ID": func(e *env) {
		if !e.Kind.IsMySQL() {
			return
		}
		e.ok(e.db.Create(&User{Email: "a", Age: 41}))
		e.must(e.db.Transaction(func(tx *gorm.DB) error {
			u, age := User{Email: "a"}, 0
			e.ok(tx.Clauses(clause.OnConflict{DoUpdates: clause.Assignments(row{"age": gorm.Expr("last_insert_id(age + 1)")})}).Create(&u))
			e.ok(tx.Raw("SELECT LAST_INSERT_ID()").Scan(&age))
			equal(e, "age", age, 42)
			equal(e, "key", u.ID, firstID)
			return nil
		}))
	},
	"MySQL's lookup reads no more than the rows that it wants": func(e *env) {
		if !e.Kind.IsMySQL() {
			return
		}
		tags := make([]Tag, 3000)
		for i := range tags {
			tags[i].Name = fmt.Sprint(i)
		}
		e.ok(e.db.Create(tags))
		e.must(e.db.Transaction(func(tx *gorm.DB) error {
			reads := func() (n int) {
				var counters []struct{ Value int }
				e.ok(tx.Raw("SHOW SESSION STATUS LIKE 'Handler_read%'").Scan(&counters))
				for _, c := range counters {
					n += c.Value
				}
				return n
			}
			before, again := reads(), []Tag{{Name: "5"}, {Name: "new"}, {ID: 7, Name: "2500"}}
			if added := e.lookups(func() { e.ok(tx.Clauses(clause.Insert{Modifier: "IGNORE"}).Create(again)) }); added == 0 {
				e.Error("there was no lookup")
			}
			if n := reads() - before; n >= len(tags)/2 {
				e.Errorf("it read %d rows", n)
			}
			equal(e, "keys", [2]sqltype.ID{again[0].ID, again[2].ID}, [2]sqltype.ID{tags[5].ID, tags[2500].ID})
			return nil
		}))
	},
	"TiDB is not asked for a share lock": func(e *env) {
		if e.Kind != testdb.MySQL {
			return
		}
		// MySQL stands in for it, under its name.
		db, err := gorm.Open(mysql.New(mysql.Config{Conn: e.pool, SkipInitializeWithVersion: true, ServerVersion: "8.0.11-TiDB-v8.5.0"}), &gorm.Config{Logger: e.log})
		e.must(err)
		e.must(db.Use(gormid.New(e.ids)))
		e.ok(db.Create(&Tag{Name: "a"}))
		for _, upsert := range []clause.Expression{clause.OnConflict{UpdateAll: true}, clause.Insert{Modifier: "IGNORE"}} {
			tags := []Tag{{Name: "a"}, {Name: "b"}}
			e.ok(db.Clauses(upsert).Create(tags))
			equal(e, "key", tags[0].ID, firstID)
		}
		log := strings.Join(e.log.all(), "\n")
		equal(e, "share locks", strings.Count(log, "SHARE"), 0)
		equal(e, "exclusive locks", strings.Count(log, "FOR UPDATE"), 2)
	},
	"a batch finds rows by values of every kind": func(e *env) {
		type Reading struct {
			ID     sqltype.ID
			Sensor uint64  `gorm:"uniqueIndex:reading"`
			Level  float64 `gorm:"uniqueIndex:reading;type:decimal(10,2)"`
			Ratio  float64 `gorm:"uniqueIndex:reading"`
			Live   bool    `gorm:"uniqueIndex:reading"`
			Meter  int64   `gorm:"uniqueIndex:reading;type:bigint"`
		}
		e.migrate(e.db, &Reading{})
		n := uint64(firstID)
		batch := func() []Reading {
			return []Reading{{0, n, 1.5, 0.1, true, int64(n)}, {0, n + 1, 1.5, 0.1, true, int64(n)}, {0, n, 1.5, 0.1, false, int64(n)}, {0, n, 1.5, 0.1, true, int64(n + 1)}, {0, n, 1.25, 1e-7, true, -1}}
		}
		first, again := batch(), batch()
		e.ok(e.db.Create(&first))
		e.ok(e.db.Clauses(doNothing).Create(&again))
		equal(e, "rows", fmt.Sprint(again), fmt.Sprint(first))
	},
}
