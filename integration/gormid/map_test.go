package gormid

import (
	"encoding/json"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

var mapCases = table{
	"maps get their keys back": func(e *env) {
		rows := []row{{"Name": "a"}, {"name": "b", "ID": 0}, {"name": "c", "id": nil}, {"name": "d", "ID": " "}, {"name": "e"}, {"name": "f"}, {"name": "g"}}
		tags := e.db.Model(&Tag{}).Session(&gorm.Session{})
		e.ok(tags.Create(rows[0]))
		e.ok(tags.Create(&rows[1]))
		e.ok(tags.Create(rows[2:4]))
		e.ok(tags.CreateInBatches(rows[4:], 2))
		for i, name := range []string{"id", "ID", "id", "ID", "id", "id", "id"} {
			id, _ := rows[i][name].(sqltype.ID)
			e.stored(id, "tags", "name = ?", string(rune('a'+i)))
			equal(e, "entries", len(rows[i]), 2)
		}

		rows[0]["Name"] = "reused"
		e.fails(tags.Create(rows[0]))
		equal[any](e, "preset key", rows[0]["id"], firstID)
	},
	"maps agree with an auto-increment table": func(e *env) {
		rows := []row{{"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "d"}, {"name": "e"}, {"name": "f"}, {"name": "g"}, {"name": "h"}}
		plains, behindPointer := e.db.Model(&Plain{}).Session(&gorm.Session{}), rows[3:5]
		e.ok(plains.Create(rows[0]))
		e.ok(plains.Create(rows[1:3]))
		e.ok(plains.Create(&behindPointer))
		e.ok(plains.CreateInBatches(rows[5:], 2))
		equal(e, "maps", len(behindPointer), 2)
		for _, r := range rows {
			id, _ := r["id"].(int64)
			e.stored(sqltype.ID(id), "plains", "name = ?", r["name"])
		}
	},
	"a map gets an integer key in the type that plain GORM gives": func(e *env) {
		type Before struct{ gorm.Model }
		type After struct{ gorm.Model }
		plain, filled, before, after := e.withoutPlugin(), e.withIntegerKeys(), row{"deleted_at": nil}, row{"deleted_at": nil}
		e.migrate(plain, &Before{})
		e.migrate(filled, &After{})
		e.ok(plain.Model(&Before{}).Create(before))
		e.ok(filled.Model(&After{}).Create(after))
		equal(e, "key", fmt.Sprintf("%T %[1]v", after["id"]), fmt.Sprintf("%T %v", before["id"], firstID))
	},
	"a model's row that is read into a map keeps its ID types": func(e *env) {
		type Mixed struct {
			ID           sqltype.Of[Mixed]
			Short        sqltype.Base58ID
			Parent, None *sqltype.ID
			Maybe        sqltype.NullID
			Count        int64
		}
		e.migrate(e.db, &Mixed{})
		parent := firstID
		mixed := Mixed{Short: 58, Parent: &parent, Maybe: sqltype.NullID{ID: firstID, Valid: true}, Count: 3}
		e.ok(e.db.Create(&mixed))
		one, many := row{}, []row{}
		e.ok(e.db.Model(&Mixed{}).First(&one))
		e.ok(e.db.Model(&Mixed{}).Find(&many))
		want := fmt.Sprintf(`{"count":3,"id":"%d","maybe":"%[1]d","none":null,"parent":"%[1]d","short":%q}`, firstID, sqltype.ID(58).Base58())
		for _, r := range append(many, one) {
			got, err := json.Marshal(r)
			e.must(err)
			equal(e, "JSON", string(got), want)
		}
		delete(one, "id")
		e.ok(e.db.Model(&Mixed{}).Create(one))
		e.count("mixeds WHERE short = 58", 2)
	},
	"nil is refused in a table whose model is known": func(e *env) {
		e.failsWith(e.withIntegerKeys(gormid.WithModels(&Tag{})).Table("tags").Create(nil), gorm.ErrInvalidValue)
	},
	"a map gets the database's defaults": func(e *env) {
		account := row{"age": 1}
		e.ok(e.db.Model(&Account{}).Create(account))
		if e.Kind != testdb.MySQL { // which has no RETURNING
			equal(e, "default", fmt.Sprint(account["rank"]), "7")
		}
		e.stored(account["id"].(sqltype.ID), "accounts", "age = 1")
	},
	"maps without a model are filled in a table that was migrated or named": func(e *env) {
		created, existing := e.withIntegerKeys(), e.withIntegerKeys()
		named := e.withIntegerKeys(gormid.WithModels(&Serial{}, Tag{}))
		e.Cleanup(func() { e.must(created.Migrator().DropTable("imports")) })
		e.must(gormid.Migrator(created.Table("imports")).AutoMigrate(&Serial{}))
		e.must(gormid.Migrator(existing.Table("imports")).AutoMigrate(&Serial{}))
		for i, c := range []struct {
			db          *gorm.DB
			name, table string
		}{{created, "imports", "imports"}, {existing, e.db.Statement.Quote("imports"), "imports"}, {named, "tags", "tags"}} {
			rows := []row{{"name": fmt.Sprint("a", i)}, {"name": fmt.Sprint("b", i), "id": ""}, {"name": fmt.Sprint("c", i)}}
			list := rows[1:]
			if c.name != c.table && e.Kind == testdb.SQLite {
				c.name = "main.imports" // its driver cannot insert into a quoted name
			}
			e.ok(c.db.Table(c.name).Create(rows[0]))
			e.ok(c.db.Table(c.name).Create(&list))
			equal(e, "maps", len(list), 2)
			for _, r := range rows {
				id, err := sqltype.Parse(fmt.Sprint(r["id"]))
				e.must(err)
				e.stored(id, c.table, "name = ?", r["name"])
				equal[any](e, "@id", r["@id"], int64(id))
			}
		}
		again := []row{{"name": "a2"}, {"name": "new"}}
		e.ok(named.Table("tags").Clauses(clause.OnConflict{Columns: columns("name"), DoUpdates: clause.AssignmentColumns([]string{"name"})}).Create(again))
		for _, r := range again {
			e.stored(r["id"].(sqltype.ID), "tags", "name = ?", r["name"])
		}
	},
}
