//go:build go1.24

package gormid

import (
	"fmt"
	"slices"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

func newUsers(n int) []User {
	users := make([]User, n)
	for i := range users {
		users[i].Email = fmt.Sprint("u", i)
	}
	return users
}

type row = map[string]any

var createCases = table{
	"every shape gets keys and preset ones stay": func(e *env) {
		one, pointer := User{Email: "one"}, &User{Email: "pointer"}
		slice, byValue := []User{{Email: "a"}, {Email: "b", ID: firstID + 500}, {Email: "c"}}, []User{{Email: "d"}}
		pointers, array := []*User{{Email: "e"}, {Email: "f"}}, [2]User{{Email: "g"}, {Email: "h"}}
		equal(e, "added queries", e.lookups(func() {
			for _, dest := range []any{&one, &pointer, &slice, byValue, pointers, &array} {
				e.ok(e.db.Create(dest))
			}
		}), 0)
		e.users(append(slice, one, *pointer, byValue[0], *pointers[0], *pointers[1], array[0], array[1])...)
		equal(e, "preset key", slice[1].ID, firstID+500)
	},
	"batches": func(e *env) {
		users := newUsers(12)
		e.ok(e.db.CreateInBatches(users[:7], 3))
		e.ok(e.db.Session(&gorm.Session{CreateBatchSize: 2}).Create(users[7:]))
		e.users(users...)
	},
	"Save creates and then updates": func(e *env) {
		u, more := User{Email: "a"}, []User{{Email: "b"}}
		e.ok(e.db.Save(&u))
		u.Name = "changed"
		e.ok(e.db.Save(&u))
		more = append(more, u)
		e.ok(e.db.Save(&more))
		e.users(append(more, u)...)
		e.count("users", 2)
	},
	"FirstOrCreate": func(e *env) {
		var made, found User
		e.ok(e.db.Attrs(User{Name: "x"}).FirstOrCreate(&made, User{Email: "a"}))
		e.ok(e.db.FirstOrCreate(&found, User{Email: "a"}))
		e.users(made, found)
	},
	"Select carries the key and the chain is left as it was": func(e *env) {
		users := []User{{Email: "a", Name: "left out"}, {Email: "b", ID: firstID + 500}, {Email: "c"}}
		chain := e.db.Select("Email")
		e.ok(chain.Create(&users[0]))
		e.ok(chain.Create(&users[1]))
		e.ok(e.db.Omit("Name").Create(&users[2]))
		e.users(users...)
		equal(e, "selects", fmt.Sprint(chain.Statement.Selects), "[Email]")
		e.count("users WHERE name IS NULL", 3)
	},
	"an omitted key is a new one, as under auto-increment": func(e *env) {
		original := User{Email: "original"}
		e.ok(e.db.Create(&original))
		for _, name := range []string{"ID", "id", "users.id"} {
			copied, chain := User{ID: original.ID, Email: name + "!" + fmt.Sprint(name == "ID"), Name: "left out"}, e.db.Omit(name, "Name")
			e.ok(chain.Create(&copied))
			e.users(original, copied)
			equal(e, "omits", fmt.Sprint(chain.Statement.Omits), "["+name+" Name]")
		}
		e.count("users WHERE name IS NULL", 3)

		byHook, byMap, plain := User{Email: "hook", before: func(_ *User, tx *gorm.DB) error {
			tx.Statement.Omit("ID")
			return nil
		}}, row{"email": "map", "id": 5}, Plain{ID: 5}
		e.ok(e.db.Create(&byHook))
		e.ok(e.db.Model(&User{}).Omit("ID").Create(byMap))
		e.ok(e.db.Omit("ID").Create(&plain))
		e.users(byHook, User{ID: byMap["id"].(sqltype.ID), Email: "map"})
		e.stored(sqltype.ID(plain.ID), "plains", "1 = 1")

		duplicate := original
		e.fails(e.db.Omit("ID").Create(&duplicate))
		equal(e, "key after a failure", duplicate.ID, original.ID)
	},
	"an omitted key with a default is the database's": func(e *env) {
		type Default struct {
			ID   sqltype.ID `gorm:"default:(-)"`
			Name string
		}
		e.table("defaults", "id BIGINT DEFAULT 42 PRIMARY KEY, name TEXT")
		filled := Default{Name: "filled"}
		e.ok(e.db.Omit("ID").Create(&Default{Name: "omitted"}))
		e.ok(e.db.Create(&filled))
		e.selects(list(42, firstID), "SELECT id FROM defaults")
		equal(e, "key", filled.ID, firstID)
	},
	"a struct that cannot write its key, or has none, still gets a row with one": func(e *env) {
		type ReadOnly struct {
			ID   uint `gorm:"->"`
			Name string
		}
		type Unreadable struct {
			ID   int `gorm:"primaryKey;->:false"`
			Name string
		}
		type Keyless struct{ Name string }
		type Empty struct{ ID sqltype.ID }
		db, readOnly, unreadable, empty := e.withIntegerKeys(), []ReadOnly{{Name: "a"}, {ID: 7, Name: "b"}}, Unreadable{Name: "c"}, Empty{}
		e.migrate(db, &ReadOnly{})
		table := db.Table("read_onlies").Session(&gorm.Session{})
		for _, dest := range []any{&readOnly, &unreadable, &Keyless{"d"}, []Keyless{{"e"}, {"f"}}} {
			e.ok(table.Create(dest))
		}
		e.ok(table.Omit("ID").Create(&empty))
		for _, r := range readOnly {
			e.stored(sqltype.ID(r.ID), "read_onlies", "name = ?", r.Name)
		}
		e.stored(empty.ID, "read_onlies", "name IS NULL")
		equal(e, "unreadable key", unreadable.ID, 0)
		e.count("read_onlies WHERE id >= "+firstID.String(), 7)
	},
	"sessions and transactions": func(e *env) {
		for i, db := range []*gorm.DB{
			e.db.Session(&gorm.Session{SkipHooks: true}),
			e.db.Session(&gorm.Session{PrepareStmt: true}),
			e.db.Session(&gorm.Session{SkipDefaultTransaction: true}),
			e.open(e.pool, &gorm.Config{SkipDefaultTransaction: true, PrepareStmt: true}, e.ids),
		} {
			first := User{Email: fmt.Sprint(i), Posts: []Post{{}}}
			again, inside := User{Email: first.Email}, User{Email: fmt.Sprint("tx", i)}
			e.ok(db.Create(&first))
			e.ok(db.Clauses(doNothing).Create(&again))
			e.must(db.Transaction(func(tx *gorm.DB) error {
				return tx.Transaction(func(tx *gorm.DB) error { return tx.Create(&inside).Error })
			}))
			e.users(first, again, inside)
			e.stored(first.Posts[0].ID, "posts", "user_id = ?", first.ID)
		}
	},
	"DryRun shows the key and runs nothing": func(e *env) {
		u := User{Email: "a"}
		equal(e, "added queries", e.lookups(func() {
			result := e.db.Session(&gorm.Session{DryRun: true}).Clauses(doNothing).Create(&u)
			e.ok(result)
			equal[any](e, "first parameter", result.Statement.Vars[0], firstID)
		}), 0)
		equal(e, "key", u.ID, firstID)
		e.count("users", 0)
	},
	"rows with no hooks get keys in every shape": func(e *env) {
		one, values, pointers := Post{Title: "0"}, []Post{{Title: "1"}, {Title: "2", Tags: []*Tag{}}}, []*Post{{Title: "3"}, {Title: "4"}}
		mixed, chain := []Post{{Title: "5"}, {Title: "6", ID: firstID + 500}}, e.db.Model(&Post{})
		for _, dest := range []any{&one, values[:1], values[1:], &pointers, mixed} {
			e.ok(e.db.Create(dest))
		}
		e.ok(chain.Create(&Post{Title: "7"}))
		preset := Post{ID: one.ID}
		e.fails(chain.Create(&preset))
		for _, p := range slices.Concat(values, mixed, []Post{one, *pointers[0], *pointers[1]}) {
			e.stored(p.ID, "posts", "title = ?", p.Title)
		}
		equal(e, "preset keys", [2]sqltype.ID{mixed[1].ID, preset.ID}, [2]sqltype.ID{firstID + 500, one.ID})
	},
	"another plugin may change the statement": func(e *env) {
		var early, late func(*gorm.DB)
		e.must(e.db.Callback().Create().Before("gorm:before_create").Register("early", func(db *gorm.DB) { early(db) }))
		e.must(e.db.Callback().Create().Before("gorm:create").Register("late", func(db *gorm.DB) { late(db) }))
		early, late = func(db *gorm.DB) { db.Select("Name") }, func(*gorm.DB) {}
		first, again := Tag{Name: "a"}, Tag{Name: "a"}
		e.ok(e.db.Create(&first))
		early, late = late, func(db *gorm.DB) { db.Clauses(doNothing) }
		e.ok(e.db.Create(&again))
		e.stored(first.ID, "tags", "name = 'a'")
		e.stored(again.ID, "tags", "name = 'a'")
	},
	"what cannot take a key is an error": func(e *env) {
		type other struct{ Name string }
		tags := e.db.Model(&Tag{}).Session(&gorm.Session{})
		e.failsWith(tags.Create(Tag{Name: "a"}), gorm.ErrInvalidValue)
		e.failsWith(tags.Create([1]Tag{{Name: "a"}}), gorm.ErrInvalidValue)
		e.failsWith(tags.Create(row(nil)), gorm.ErrInvalidValue)
		e.failsWith(tags.Create([]row{{"name": "a"}, nil}), gorm.ErrInvalidValue)
		e.failsWith(tags.Create((*Tag)(nil)), gorm.ErrInvalidValue)
		e.failsWith(tags.Create([]*Tag{{Name: "a"}, nil}), gorm.ErrInvalidData)
		e.failsWith(tags.Create(&other{"a"}), gorm.ErrInvalidData)
		e.failsWith(tags.Create([]any{&Tag{}}), gorm.ErrInvalidData)
		e.failsWith(tags.Create(ptr(5)), gorm.ErrInvalidData)
		e.failsWith(tags.Create([]Tag{}), gorm.ErrEmptySlice)
		e.failsWith(tags.Create([]row{}), gorm.ErrEmptySlice)
		e.count("tags", 0)
		e.ok(e.db.Create(Tag{ID: 5, Name: "preset"}))
	},
}
