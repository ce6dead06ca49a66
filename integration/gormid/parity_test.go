//go:build go1.24

package gormid

import (
	"database/sql"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

type Author[K any] struct {
	ID    K
	Name  string
	Books []Book[K] `gorm:"foreignKey:AuthorID"`
}

func (Author[K]) TableName() string { return "authors" }

type Book[K any] struct {
	ID       K
	AuthorID *K
	Author   *Author[K] `gorm:"foreignKey:AuthorID"`
	EditorID K          `gorm:"default:0"`
	Title    string
}

func (Book[K]) TableName() string { return "books" }

// calls are GORM calls on keys of type K. Each returns its result, and what it read.
// There are three authors, keyed a, b and c, and two books; the second has no author.
func calls[K any](key func(sqltype.ID) K) map[string]func(*gorm.DB) (*gorm.DB, any) {
	a, b, c, zero := key(firstID), key(firstID+1), key(firstID+2), key(0)
	find := func(db *gorm.DB, conds ...any) (*gorm.DB, any) {
		var authors []Author[K]
		return db.Order("id").Find(&authors, conds...), &authors
	}
	authors := func(db *gorm.DB) *gorm.DB { return db.Model(&Author[K]{}).Order("id") }
	book := func(db *gorm.DB) *gorm.DB { return db.Model(&Book[K]{ID: a}) }
	type joined struct {
		Title  string
		Author *Author[K] `gorm:"embedded;embeddedPrefix:a_"`
	}
	return map[string]func(*gorm.DB) (*gorm.DB, any){
		"inline key":        func(db *gorm.DB) (*gorm.DB, any) { return find(db, b) },
		"inline zero":       func(db *gorm.DB) (*gorm.DB, any) { return find(db, zero) },
		"inline pointer":    func(db *gorm.DB) (*gorm.DB, any) { return find(db, &b) },
		"inline keys":       func(db *gorm.DB) (*gorm.DB, any) { return find(db, a, c) },
		"inline slice":      func(db *gorm.DB) (*gorm.DB, any) { return find(db, []K{a, c}) },
		"inline zero slice": func(db *gorm.DB) (*gorm.DB, any) { return find(db, []K{zero}) },
		"column and slice":  func(db *gorm.DB) (*gorm.DB, any) { return find(db.Where("id", []K{a, c})) },
		"column and none":   func(db *gorm.DB) (*gorm.DB, any) { return find(db.Where("id", []K{})) },
		"Not and slice":     func(db *gorm.DB) (*gorm.DB, any) { return find(db.Not("id", []K{a, c})) },
		"Or and slice": func(db *gorm.DB) (*gorm.DB, any) {
			return find(db.Where("id", a).Or(db.Where("id", []K{b, c}).Where("name <> 'c'")))
		},
		"Neq and slice": func(db *gorm.DB) (*gorm.DB, any) { return find(db, clause.Neq{Column: "id", Value: []K{a, b}}) },
		"SQL": func(db *gorm.DB) (*gorm.DB, any) {
			return find(db, "id IN ? AND id IN (?) AND id > ?", []K{a, b}, []K{b, c}, a)
		},
		"named":            func(db *gorm.DB) (*gorm.DB, any) { return find(db, "id IN @ids", sql.Named("ids", []K{a, b})) },
		"map condition":    func(db *gorm.DB) (*gorm.DB, any) { return find(db, row{"id": []K{a, b}}) },
		"struct condition": func(db *gorm.DB) (*gorm.DB, any) { return find(db, &Author[K]{ID: b}) },
		"subquery": func(db *gorm.DB) (*gorm.DB, any) {
			return find(db, "id IN (?)", db.Table("books").Select("author_id").Where("id", []K{a, b}))
		},
		"Having": func(db *gorm.DB) (*gorm.DB, any) {
			var ids []K
			return authors(db).Group("id").Having("id", []K{a, b}).Pluck("id", &ids), &ids
		},
		"Count": func(db *gorm.DB) (*gorm.DB, any) {
			var n int64
			return authors(db).Where("id", []K{a, b}).Count(&n), &n
		},
		"First": func(db *gorm.DB) (*gorm.DB, any) { r := Author[K]{ID: b}; return db.First(&r), &r },
		"Preload": func(db *gorm.DB) (*gorm.DB, any) {
			return find(db.Preload("Books", "id", []K{a, b}).Preload("Books.Author"))
		},
		"Joins": func(db *gorm.DB) (*gorm.DB, any) {
			var books []Book[K]
			return db.Joins("Author", db.Where(clause.Eq{Column: clause.Column{Table: "Author", Name: "id"}, Value: []K{a, b}})).Order("title").Find(&books), &books
		},
		"outer join into an embedded pointer": func(db *gorm.DB) (*gorm.DB, any) {
			var rows []joined
			result := db.Table("books").Select("title, authors.id AS a_id, name AS a_name").Joins("LEFT JOIN authors ON authors.id = author_id").Order("title").Find(&rows)
			return result, []*Author[K]{rows[0].Author, rows[1].Author}
		},
		"Pluck": func(db *gorm.DB) (*gorm.DB, any) { var ids []K; return authors(db).Pluck("id", &ids), &ids },
		"Pluck with no model": func(db *gorm.DB) (*gorm.DB, any) {
			var ids []K
			return db.Table("books").Order("id").Pluck("editor_id", &ids), &ids
		},
		"Pluck one": func(db *gorm.DB) (*gorm.DB, any) {
			var id K
			return authors(db).Where("name", "b").Pluck("id", &id), &id
		},
		"Pluck none": func(db *gorm.DB) (*gorm.DB, any) {
			id := c
			return authors(db).Where("name", "z").Pluck("id", &id), &id
		},
		"Pluck the last": func(db *gorm.DB) (*gorm.DB, any) { var id K; return authors(db).Pluck("id", &id), &id },
		"Take one":       func(db *gorm.DB) (*gorm.DB, any) { var id K; return authors(db).Select("id").Take(&id), &id },
		"Take none":      func(db *gorm.DB) (*gorm.DB, any) { var id K; return authors(db).Select("id").Take(&id, zero), &id },
		"Scan one": func(db *gorm.DB) (*gorm.DB, any) {
			var id K
			// No callback sees this destination, and GORM leaves RowsAffected at 0 for a named integer.
			return &gorm.DB{Error: db.Raw("SELECT max(id) FROM authors WHERE id IN ?", []K{a, b}).Scan(&id).Error}, &id
		},
		"Scan": func(db *gorm.DB) (*gorm.DB, any) {
			var ids []K
			return authors(db).Select("id").Where("id", []K{a, b}).Scan(&ids), &ids
		},
		"maps out": func(db *gorm.DB) (*gorm.DB, any) {
			var rows []row
			result := db.Model(&Book[K]{}).Select("id", "editor_id").Order("id").Find(&rows)
			_, isKey := rows[0]["id"].(K)
			return result, fmt.Sprint(isKey, rows)
		},
		"FindInBatches": func(db *gorm.DB) (*gorm.DB, any) {
			var batch, all []Author[K]
			return db.FindInBatches(&batch, 2, func(*gorm.DB, int) error { all = append(all, batch...); return nil }), &all
		},
		"FirstOrCreate": func(db *gorm.DB) (*gorm.DB, any) {
			var r Book[K]
			return db.Attrs(row{"editor_id": b}).FirstOrCreate(&r, row{"id": c, "author_id": int64(firstID)}), &r
		},
		"map in":  write(func(db *gorm.DB) *gorm.DB { return db.Model(&Book[K]{}).Create(row{"ID": c, "AuthorID": &b}) }),
		"default": func(db *gorm.DB) (*gorm.DB, any) { r := []Book[K]{{ID: c}}; return db.Create(&r), &r },
		"Update":  func(db *gorm.DB) (*gorm.DB, any) { r := Book[K]{ID: a}; return db.Model(&r).Update("author_id", c), &r },
		"Update with text": func(db *gorm.DB) (*gorm.DB, any) {
			r := Book[K]{ID: a}
			return db.Model(&r).Update("editor_id", firstID.String()), &r
		},
		"Update to NULL":  write(func(db *gorm.DB) *gorm.DB { return book(db).Update("author_id", nil) }),
		"Updates":         write(func(db *gorm.DB) *gorm.DB { return book(db).Updates(Book[K]{EditorID: c}) }),
		"Update a slice":  write(func(db *gorm.DB) *gorm.DB { return db.Model(&[]Author[K]{{ID: a}, {ID: c}}).Update("name", "x") }),
		"Update by slice": write(func(db *gorm.DB) *gorm.DB { return db.Table("authors").Where("id", []K{a, c}).Update("name", "x") }),
		"Save": func(db *gorm.DB) (*gorm.DB, any) {
			r := Author[K]{ID: b, Name: "x", Books: []Book[K]{{ID: b}}}
			return db.Save(&r), &r
		},
		"Delete by slice":      write(func(db *gorm.DB) *gorm.DB { return db.Where("id", []K{b, c}).Delete(&Author[K]{}) }),
		"Delete inline":        write(func(db *gorm.DB) *gorm.DB { return db.Delete(&Author[K]{}, []K{b, c}) }),
		"Delete with children": write(func(db *gorm.DB) *gorm.DB { return db.Select("Books").Delete(&Author[K]{ID: a}) }),
		"reload a NULL":        func(db *gorm.DB) (*gorm.DB, any) { r := Book[K]{ID: b, AuthorID: &c}; return db.First(&r), &r },
		"reload other columns": func(db *gorm.DB) (*gorm.DB, any) {
			r := Book[K]{ID: b, AuthorID: &c}
			return db.Select("title").Find(&r), &r
		},
		"reload no row": func(db *gorm.DB) (*gorm.DB, any) { r := Book[K]{ID: c, AuthorID: &c}; return db.Find(&r), &r },
		"Updates with a selected nil": func(db *gorm.DB) (*gorm.DB, any) {
			r := Book[K]{ID: a, AuthorID: &a}
			return db.Model(&r).Select("AuthorID").Updates(Book[K]{}), &r
		},
		"Update to a nil pointer": func(db *gorm.DB) (*gorm.DB, any) {
			r := Book[K]{ID: a, AuthorID: &a}
			return db.Model(&r).Update("author_id", (*K)(nil)), &r
		},
		"delete a parent's link": write(func(db *gorm.DB) *gorm.DB { // No callback sees the struct, so only the tables are compared.
			return &gorm.DB{Error: db.Model(&Book[K]{ID: a, AuthorID: &a}).Association("Author").Delete(&Author[K]{ID: a})}
		}),
		"Association": func(db *gorm.DB) (*gorm.DB, any) {
			r := Author[K]{ID: a}
			return &gorm.DB{Error: db.Model(&r).Association("Books").Replace(&Book[K]{ID: b})}, &r
		},
	}
}

// write makes a call of one that reads nothing.
func write(f func(*gorm.DB) *gorm.DB) func(*gorm.DB) (*gorm.DB, any) {
	return func(db *gorm.DB) (*gorm.DB, any) { return f(db), nil }
}

// transcript runs each call in a transaction of its own, and describes what it returned and left in the tables.
func transcript[K any](e *env, db *gorm.DB, key func(sqltype.ID) K) map[string]string {
	results := map[string]string{}
	for name, call := range calls(key) {
		tx := db.Begin()
		result, read := call(tx)
		var authors, books []row
		tx.Raw("SELECT * FROM authors ORDER BY id").Scan(&authors)
		tx.Raw("SELECT * FROM books ORDER BY id").Scan(&books)
		results[name] = fmt.Sprint(result.Error, result.RowsAffected, " ", describe(reflect.ValueOf(read)), authors, books)
		e.ok(tx.Rollback())
	}
	return results
}

func TestEachKeyTypeWorksAsInt64Does(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Database) {
		e := newEnv(t, database, database.Open(t))
		e.table("authors", "id BIGINT PRIMARY KEY, name VARCHAR(10)")
		e.table("books", "id BIGINT PRIMARY KEY, author_id BIGINT, editor_id BIGINT DEFAULT 0, title VARCHAR(10)")
		e.ok(e.db.Exec("INSERT INTO authors VALUES (?, 'a'), (?, 'b'), (?, 'c')", firstID, firstID+1, firstID+2))
		e.ok(e.db.Exec("INSERT INTO books VALUES (?, ?, ?, 'one'), (?, NULL, 0, 'two')", firstID, firstID, firstID+1, firstID+1))

		want := transcript(e, e.withoutPlugin(), convert[int64])
		db := e.withIntegerKeys()
		for keyType, got := range map[string]map[string]string{
			"int64":    transcript(e, db, convert[int64]),
			"ID":       transcript(e, db, convert[sqltype.ID]),
			"Base58ID": transcript(e, db, convert[sqltype.Base58ID]),
			"Of":       transcript(e, db, convert[sqltype.Of[User]]),
			"struct":   transcript(e, db, func(id sqltype.ID) TypedID { return TypedID{id} }),
		} {
			for _, name := range slices.Sorted(maps.Keys(want)) {
				if got[name] != want[name] && (keyType != "struct" || !slices.Contains(takenForRows, name)) {
					t.Errorf("%s, %s:\n got %s\nwant %s", keyType, name, got[name], want[name])
				}
			}
		}
		for name, result := range want {
			if !strings.HasPrefix(result, "<nil>") && name != "Take none" {
				t.Errorf("%s fails with int64: %s", name, result)
			}
		}
	})
}

// takenForRows lists the calls in which GORM takes struct keys for rows. valueCases tests the slices.
var takenForRows = []string{"inline slice", "inline zero slice", "Delete inline", "Pluck the last"}

func convert[K ~int64](id sqltype.ID) K { return K(id) }

// describe writes a value with its pointers followed, and each key in decimal.
func describe(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Pointer:
		return describe(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, describe(v.Index(i)))
		}
	case reflect.Struct:
		if _, isKey := v.Interface().(TypedID); isKey {
			return fmt.Sprint(v)
		}
		for i := range v.NumField() {
			parts = append(parts, describe(v.Field(i)))
		}
	default:
		return fmt.Sprint(v)
	}
	return fmt.Sprint(parts)
}
