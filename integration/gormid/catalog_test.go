//go:build go1.24

package gormid

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// Entry's indexes are known only to the database. Its table has one more column, other.
type Entry struct {
	ID          sqltype.ID
	Email, Code string
	Live        int
}

// entries makes a table with some unique indexes, and the rows 1 (Go, x) and 2 (b, y).
func (e *env) entries(indexes ...string) {
	e.Helper()
	e.table("entries", "id BIGINT PRIMARY KEY, email VARCHAR(9), code VARCHAR(9), live INT, other VARCHAR(9) DEFAULT '-'")
	for i, index := range indexes {
		e.ok(e.db.Exec(fmt.Sprintf("CREATE UNIQUE INDEX undeclared_%d ON entries %s", i, index)))
	}
	e.ok(e.db.Create([]Entry{{1, "Go", "x", 1}, {2, "b", "y", 1}}))
}

// with runs f in a subtest, whose tables are dropped at its end.
func (e *env) with(name string, f func(*env)) {
	e.Run(name, func(t *testing.T) { f(newEnv(t, e.Database, e.pool)) })
}

// meets upserts rows, and checks that the first has the key of row 1. If it may be lost, it can have none, but never another.
func (e *env) meets(db *gorm.DB, mayBeLost bool, rows ...Entry) {
	e.Helper()
	e.ok(db.Create(&rows))
	if rows[0].ID != 0 || !mayBeLost {
		equal(e, "key", rows[0].ID, 1)
	}
}

var catalogCases = table{
	"a row is found by an index that no tag declares": func(e *env) {
		indexes := map[string]string{"(email)": "Go", "(code, email DESC)": "Go"} // with an email that conflicts with "Go"
		tables := []string{"entries"}
		switch e.Kind {
		case testdb.SQLite:
			indexes["(email COLLATE NOCASE)"], indexes["(email) -- where?\nwhere(live = 1) -- not the deleted"] = "gO", "Go"
			tables = append(tables, "main.entries")
		case testdb.Postgres:
			indexes["(code, lower(email)) INCLUDE (live)"], indexes["(email) WHERE live = 1 AND other <> ''"] = "gO", "Go"
			tables = append(tables, "public.entries", "entries AS e")
		default:
			indexes["(email(1))"] = "gO"
		}
		for index, email := range indexes {
			e.with(index, func(e *env) {
				e.entries(index, "(other, code)")
				for _, table := range tables {
					e.meets(e.db.Table(table).Clauses(doNothing), false, Entry{0, email, "x", 1}, Entry{0, "new", "z", 1})
				}
			})
		}
	},
	"a skipped row does not get the key of a later row": func(e *env) {
		e.entries("(other, email)", "(code)")
		e.meets(e.db.Clauses(doNothing), true, Entry{0, "Go", "z", 1}, Entry{0, "new", "z", 1})
	},
	"a row outside a partial index does not get the key of its like inside": func(e *env) {
		if e.Kind.IsMySQL() {
			return // it has no partial indexes
		}
		for index, mayBeLost := range map[string]bool{"(email)": false, "(other, email)": true} {
			e.with(index, func(e *env) {
				e.entries(index, "(code) WHERE live = 1")
				e.meets(e.db.Clauses(doNothing), mayBeLost, Entry{0, "Go", "y", 0})
			})
		}
	},
	"an index that the lookup cannot use causes no error": func(e *env) {
		if e.Kind == testdb.Postgres {
			e.entries("(email)", "((code::int)) WHERE live = 7", "(lower(other || code))")
			e.meets(e.db.Clauses(doNothing), false, Entry{0, "Go", "text", 0})
		}
	},
	"an update does not give the key of a row that it left alone": func(e *env) {
		if e.Kind.IsMySQL() {
			e.entries("(email)", "(code)")
			update := clause.OnConflict{DoUpdates: clause.Assignments(row{"email": gorm.Expr("VALUES(email)"), "live": 5})}
			e.meets(e.db.Clauses(update), true, Entry{0, "Go", "y", 1}, Entry{0, "new", "z", 1})
		}
	},
	"a named constraint is the only one searched": func(e *env) {
		if e.Kind == testdb.Postgres {
			e.entries("(code)")
			e.ok(e.db.Exec("ALTER TABLE entries ADD CONSTRAINT named UNIQUE (email)"))
			e.meets(e.db.Clauses(clause.OnConflict{OnConstraint: "named", DoNothing: true}), false, Entry{0, "Go", "y", 1})
		}
	},
	"an invisible index is not searched, which would lock the table": func(e *env) {
		if e.Kind == testdb.MySQL {
			e.entries("(email) INVISIBLE")
			e.meets(e.db.Clauses(doNothing), true, Entry{0, "Go", "z", 1}, Entry{0, "new", "z", 1})
			equal(e, "a lookup by email", slices.ContainsFunc(e.log.all(), func(s string) bool { return strings.Contains(s, "`email` AS firn_0") }), false)
		}
	},
}
