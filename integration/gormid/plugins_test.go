package gormid

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/firnid/firn/integration/internal/testdb"
)

// beside returns a database on which another plugin's callback runs ahead of the named one.
func (e *env) beside(next string, callback func(*gorm.DB)) *gorm.DB {
	e.Helper()
	db := e.withoutPlugin()
	e.must(db.Use(e.db.Plugins["firn"]))
	e.must(db.Callback().Create().Before(next).Register("other", callback)) // registered last, it runs last
	return db
}

var pluginCases = table{
	"a tracer finds its context again": func(e *env) {
		type key struct{}
		var started, ended int
		db := e.beside("gorm:create", func(db *gorm.DB) {
			started++
			db.Statement.Context = context.WithValue(db.Statement.Context, key{}, db.Statement)
		})
		e.must(db.Callback().Create().After("gorm:create").Register("end", func(db *gorm.DB) {
			if db.Statement.Context.Value(key{}) == db.Statement {
				ended++
			}
		}))
		e.ok(db.Create(&Tag{Name: "go"}))
		e.must(db.Transaction(func(tx *gorm.DB) error {
			first := tx.Create(&Post{Tags: []*Tag{{Name: "go"}}})
			posts := []Post{{Tags: []*Tag{{ID: 7, Name: "go"}}}, {Tags: []*Tag{{ID: 7, Name: "go"}}}}
			e.ok(tx.WithContext(first.Statement.Context).Create(&posts)) // the first call's context outlives it
			equal(e, "key of the copy", posts[1].Tags[0].ID, firstID)
			return first.Error
		}))
		equal(e, "traces ended", ended, started)
	},
	"a plugin may change which clauses are built": func(e *env) {
		e.ok(e.db.Create(&Tag{Name: "a"}))
		for _, change := range []func([]string) []string{
			func(names []string) []string { return append(slices.Clip(names), "COMMENT") },
			func([]string) []string { return []string{"COMMENT", "INSERT", "VALUES", "ON CONFLICT"} },
		} {
			db := e.beside("gorm:create", func(db *gorm.DB) { db.Statement.BuildClauses = change(db.Statement.BuildClauses) })
			tag := Tag{Name: "a"}
			e.fails(db.Create(&tag))
			equal(e, "key after a failure", tag.ID, 0)
		}
	},
	"a key that a plugin clears is filled again": func(e *env) {
		db := e.beside("gorm:create", func(db *gorm.DB) { db.Statement.SetColumn("ID", 0, true) })
		blank, preset, list := Tag{Name: "a"}, Tag{ID: 7, Name: "b"}, []Tag{{Name: "c"}, {Name: "d"}}
		for _, dest := range []any{&blank, &preset, list} {
			e.ok(db.Create(dest))
		}
		for _, tag := range append(list, blank, preset) {
			e.stored(tag.ID, "tags", "name = ?", tag.Name)
		}
	},
	"a plugin may reorder the rows of an upsert": func(e *env) {
		e.ok(e.db.Create(&Tag{Name: "a"}))
		db := e.beside("gorm:create", func(db *gorm.DB) { slices.Reverse(db.Statement.Dest.([]*Tag)) })
		tags := []*Tag{{Name: "a"}, {Name: "b"}}
		e.ok(db.Clauses(doNothing).Create(tags))
		for _, tag := range tags {
			e.stored(tag.ID, "tags", "name = ?", tag.Name)
		}
	},
	"associations that a plugin adds are followed": func(e *env) {
		if e.Kind == testdb.MariaDB {
			return // it finds the row that this test needs to lose
		}
		twice := e.hiddenTwice()
		db := e.beside("gorm:before_create", func(db *gorm.DB) {
			if shelf, ok := db.Statement.Dest.(*Shelf); ok {
				shelf.Hiddens = []Hidden{{Code: "new"}, twice}
			}
		})
		for _, given := range list(0, 7) {
			shelf := Shelf{ID: given}
			e.fails(db.Create(&shelf), "unique index")
			equal(e, "keys", shelf.ID+shelf.Hiddens[0].ID+shelf.Hiddens[1].ID, given)
		}
	},
}
