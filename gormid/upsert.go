package gormid

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/sqltype"
)

// An upsert is an INSERT that may meet stored rows, which keep their keys in place
// of those that it sends. The plugin learns those keys from the INSERT's own result
// where it can, and looks up the rest.
type upsert struct {
	*call
	desc    *lookup.Upsert
	conn    *insertConn
	sent    [][]lookup.Key      // what each row had in the filled columns
	newIDs  map[sqltype.ID]bool // those that the call gave to the first filled column
	allNew  bool                // whether each row has one of them
	watched bool                // see watch
	recount bool                // see askForKeys
	earlier [][]lookup.Key      // the rows that were there before, if the update may hide them
}

func (c *call) upsert(desc *lookup.Upsert, gormCreate func(*gorm.DB)) error {
	u := &upsert{call: c, desc: desc, conn: &insertConn{call: c, redirects: true}, newIDs: c.allocated(c.model.filled[0])}
	u.allNew = len(u.newIDs) == len(c.rows)
	defer c.restoreLater("ON CONFLICT")()
	defer c.restoreLater("RETURNING")()
	c.keepStoredNumbers()
	if c.db.DryRun {
		u.conn.run(gormCreate)
		return nil
	}
	returns := u.askForKeys()
	if !returns {
		u.watch()
	}
	if answered := returns && len(desc.Conflict.Where.Exprs) == 0 || u.keepsKeys(); !answered && desc.HidesRows() {
		u.conn.before = func() (err error) {
			u.earlier, err = desc.FindBefore()
			return err
		}
	}
	if u.conn.run(gormCreate); !c.inserted {
		return nil
	}
	if u.sent = desc.SentKeys(); len(u.sent) != len(c.rows) {
		return nil // another plugin has built the INSERT in its own way
	}
	stored, err := u.storedKeys()
	if err != nil {
		c.inserted = false // no key can be trusted
		return fmt.Errorf("gormid: find the stored rows of %s after an upsert: %w", c.model.Name, err)
	}
	return u.apply(stored)
}

// restoreLater returns a function that puts a clause back as it is now.
func (c *call) restoreLater(name string) func() {
	saved, had := c.stmt.Clauses[name]
	return func() {
		if delete(c.stmt.Clauses, name); had {
			c.stmt.Clauses[name] = saved
		}
	}
}

// keepsKeys reports whether each row will be stored with the IDs that it is sent
// with, whatever the table holds. A row that conflicts on its key has the right key.
func (u *upsert) keepsKeys() bool {
	return u.desc.OnlyMeetsKey() && (len(u.model.filled) == 1 || u.allNew)
}

// returning returns the RETURNING clause, and whether it asks for every column.
func (u *upsert) returning() (_ clause.Returning, present, all bool) {
	returning, present := u.stmt.Clauses["RETURNING"].Expression.(clause.Returning)
	return returning, present, present && (len(returning.Columns) == 0 || returning.Columns[0].Name == "*")
}

// askForKeys puts the filled columns in RETURNING, unless the INSERT's count of rows
// will do as well. It reports whether the INSERT will return them.
func (u *upsert) askForKeys() bool {
	returning, present, all := u.returning()
	switch {
	case !u.canReturn() || !u.model.readsFilled() || u.keepsKeys() && u.dropReturning():
		return false
	case all:
		return true
	}
	columns := slices.Clone(returning.Columns)
	if !present && u.stmt.Schema != nil { // those that GORM would ask for
		for _, field := range u.model.FieldsWithDefaultDBValue {
			if field.Readable {
				columns = append(columns, clause.Column{Name: field.DBName})
			}
		}
	}
	if len(columns) == 0 {
		skips := u.desc.OnlySkips()
		// MariaDB returns the rows that it skips too, so RowsAffected has to be put right.
		// That takes new keys, by which to tell them from the others.
		u.recount = u.desc.MySQL && skips && u.allNew && len(u.rows) > 1
		if u.keepsKeys() || len(u.rows) == 1 && (skips || u.desc.MySQL) || u.desc.MySQL && skips && !u.recount {
			return false
		}
	}
	for _, col := range u.model.filled {
		if column := (clause.Column{Name: col.DBName}); !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	u.stmt.Clauses["RETURNING"] = clause.Clause{Name: "RETURNING", Expression: clause.Returning{Columns: columns}}
	return true
}

// watch makes MySQL say whether a row met one with another key. Its count of rows
// cannot, but it returns a number that the update clause gives to LAST_INSERT_ID.
// That is the stored key with its bits flipped, which makes it negative, because
// an AUTO_INCREMENT table otherwise returns the last key that it was sent.
func (u *upsert) watch() {
	conflict, ok := u.stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	if !ok || !u.desc.MySQL || u.desc.Ignores || u.desc.RewritesKeys() || !u.model.fillsKey() || u.model.key.IndirectFieldType.Kind() == reflect.String {
		return
	}
	for _, a := range conflict.DoUpdates {
		if expr, ok := a.Value.(clause.Expr); ok && strings.Contains(strings.ToUpper(expr.SQL), "LAST_INSERT_ID") {
			return // the application has its own use for it
		}
	}
	key := clause.Column{Name: u.model.key.DBName}
	conflict.DoUpdates = append(slices.Clip(conflict.DoUpdates), clause.Assignment{
		Column: key,
		Value:  clause.Expr{SQL: "IF(? = VALUES(?) OR LAST_INSERT_ID(~?), ?, ?)", Vars: []any{key, key, key, key, key}},
	})
	u.stmt.AddClause(conflict)
	u.watched = true
}
