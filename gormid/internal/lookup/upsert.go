// Package lookup finds the stored rows that an upsert wrote or met.
//
// When a row conflicts on a unique column, the database keeps the stored row's
// key and drops the one that it was sent. Where the upsert's own result does not
// say which key that is, [Upsert.Find] asks the table.
package lookup

import (
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// A Table is what a lookup needs to know of a model.
type Table struct {
	Schema   *schema.Schema
	Uniques  []Unique
	Filled   []string // the columns whose stored values are wanted
	FillsKey bool     // whether the first of them is in the primary key
}

// An Upsert is an INSERT that may meet stored rows.
type Upsert struct {
	Table
	Conflict clause.OnConflict
	Ignores  bool // INSERT IGNORE, INSERT OR IGNORE
	Replaces bool // INSERT OR REPLACE
	MySQL    bool // or MariaDB, or TiDB
	stmt     *gorm.Statement
}

// UpsertOf describes an INSERT before it is built. It returns nil unless that is an upsert.
func UpsertOf(stmt *gorm.Statement, table Table) *Upsert {
	insert, _ := stmt.Clauses["INSERT"].Expression.(clause.Insert)
	modifier := strings.ToUpper(insert.Modifier)
	ignores, replaces := strings.Contains(modifier, "IGNORE"), strings.Contains(modifier, "REPLACE")
	onConflict, ok := stmt.Clauses["ON CONFLICT"]
	if !ok && !ignores && !replaces {
		return nil
	}
	u := &Upsert{Table: table, Ignores: ignores, Replaces: replaces, MySQL: stmt.Name() == "mysql", stmt: stmt}
	u.Conflict, _ = onConflict.Expression.(clause.OnConflict)
	if u.Conflict.UpdateAll && len(u.Conflict.Columns) == 0 { // as GORM will
		for _, name := range table.Schema.PrimaryFieldDBNames {
			u.Conflict.Columns = append(u.Conflict.Columns, clause.Column{Name: name})
		}
	}
	return u
}

// OnlySkips reports whether the upsert leaves the rows that it meets as they are.
func (u *Upsert) OnlySkips() bool {
	if u.Conflict.DoNothing && !u.MySQL { // MySQL's driver ignores DoNothing beside assignments
		return true
	}
	return (u.Conflict.DoNothing || u.Ignores) && len(u.Conflict.DoUpdates) == 0 && !u.Conflict.UpdateAll
}

// OnlyMeetsKey reports whether a row can conflict on nothing but its primary key.
func (u *Upsert) OnlyMeetsKey() bool {
	return u.FillsKey && u.targetsKey() && u.Conflict.OnConstraint == "" && !u.MySQL && !u.Ignores && !u.Replaces
}

func (u *Upsert) targetsKey() bool {
	return slices.EqualFunc(u.Conflict.Columns, u.Schema.PrimaryFieldDBNames, func(c clause.Column, name string) bool { return c.Name == name })
}

// RewritesKeys reports whether a row may change the key that an earlier row of the batch was stored with.
func (u *Upsert) RewritesKeys() bool {
	return u.Replaces || slices.ContainsFunc(u.Conflict.DoUpdates, func(a clause.Assignment) bool { return a.Column.Name == u.Filled[0] })
}

// HidesRows reports whether the update may change the values by which Find would find a row.
func (u *Upsert) HidesRows() bool {
	target, _ := u.target()
	return u.changes(target) || slices.ContainsFunc(u.Uniques, u.changes)
}

// changes reports whether the update may change a row's values in an index.
func (u *Upsert) changes(index Unique) bool {
	return slices.ContainsFunc(u.Conflict.DoUpdates, func(a clause.Assignment) bool {
		if from, ok := a.Value.(clause.Column); ok && from.Name == a.Column.Name {
			return false // the value that was sent, or the stored one
		}
		return slices.Contains(index.inputs(u.Schema), a.Column.Name)
	})
}

// SentKeys returns, for each row of the INSERT once it is built, what it has in the filled columns.
func (u *Upsert) SentKeys() [][]Key {
	sent, width := u.sent(), len(u.Filled)
	all, rows := make([]Key, len(sent.Values)*width), make([][]Key, len(sent.Values))
	for at, name := range u.Filled {
		if column := sent.index(name); column >= 0 {
			for i := range rows {
				all[i*width+at] = KeyOf(sent.at(i, column))
			}
		}
	}
	for i := range rows {
		rows[i] = all[i*width:][:width]
	}
	return rows
}

// sentValues is what an INSERT carries, after defaults and serializers.
type sentValues clause.Values

func (u *Upsert) sent() sentValues {
	values, _ := u.stmt.Clauses["VALUES"].Expression.(clause.Values)
	return sentValues(values)
}

func (s sentValues) index(name string) int {
	return slices.IndexFunc(s.Columns, func(c clause.Column) bool { return strings.EqualFold(c.Name, name) })
}

func (s sentValues) value(row int, name string) any { return s.at(row, s.index(name)) }

// at returns nil where the database chose the value.
func (s sentValues) at(row, column int) any {
	if column < 0 || column >= len(s.Values[row]) {
		return nil
	}
	if expr, ok := s.Values[row][column].(clause.Expr); ok && expr.SQL == "DEFAULT" {
		return nil
	}
	return s.Values[row][column]
}
