package gormid

import (
	"database/sql"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// A call follows one Create through GORM's callbacks:
//
//	startCreate   allocates the IDs, for the associations too
//	              (GORM begins its transaction and runs the Before hooks)
//	share         opens a scope for the Creates that save associations
//	              (GORM saves the rows that these belong to)
//	beforeInsert  makes sure that the INSERT carries the keys
//	              (GORM inserts)
//	afterInsert   gives the rows of an upsert their stored keys
//	              (GORM saves the children, runs the After hooks and commits)
//	finish        takes back the keys that were not stored
type call struct {
	*installation
	db    *gorm.DB
	stmt  *gorm.Statement
	model *model

	rows         []reflect.Value
	ids          []sqltype.ID // room for new IDs
	journal      []change
	preallocated preallocation
	scope        *scope
	isRoot       bool // whether this call opened the scope
	saved        statement
	result       sql.Result
	inserted     bool
}

// slot names a call's place among its statement's clauses. GORM builds no
// clause of that name, and unlike InstanceSet the map costs no allocation.
const slot = "firn:call"

// Build makes a call a [clause.Expression], so that it can stand in its slot.
func (*call) Build(clause.Builder) {}

func (in *installation) newCall(db *gorm.DB, m *model) *call {
	c := &call{installation: in, db: db, stmt: db.Statement, model: m}
	c.stmt.Clauses[slot] = clause.Clause{Expression: c}
	c.joinScope()
	return c
}

// callOf returns the statement's call, if it has one. A clone of the statement
// inherits the slot, but not the call.
func callOf(stmt *gorm.Statement) *call {
	if c, ok := stmt.Clauses[slot].Expression.(*call); ok && c.stmt == stmt {
		return c
	}
	return nil
}

func (c *call) finish() {
	if c.scope != nil {
		c.leaveScope()
	}
	if c.db.Error != nil && (!c.inserted || c.rolledBack()) {
		c.undo()
	}
	delete(c.stmt.Clauses, slot)
}
