package gormid

import (
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A call follows one Create through GORM's callbacks:
//
//	start   gets the IDs, for the associations too
//	        (GORM begins its transaction and runs the Before hooks)
//	share   opens a scope for the Creates that save associations
//	        (GORM saves the rows that these belong to)
//	insert  fills the keys, inserts, and gives the rows of an upsert their stored keys
//	        (GORM saves the children, runs the After hooks and commits)
//	finish  takes back the keys that were not stored
type call struct {
	*installation
	db    *gorm.DB
	stmt  *gorm.Statement
	model *model

	creates      bool // false in an Update
	rows         []reflect.Value
	journal      []change
	index        idIndex
	tableKey     *column // the table's filled key, if the model has no field for it
	preallocated preallocation
	scope        *scope
	isRoot       bool // whether this call opened the scope
	inserted     bool
}

// slot names a call's place among its statement's clauses. GORM builds no
// clause of that name, and it costs less than InstanceSet.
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

// start fills the columns that are no part of the key, such as an order number.
// The key stays zero, because that is how hooks tell that a row is new.
func (c *call) start() error {
	if err := c.readRows(); err != nil {
		return err
	}
	if len(c.rows) > 1 && c.model.fillsKey() && c.savesAssociation() {
		c.dropRepeats()
	}
	if err := c.preallocate(); err != nil {
		return err
	}
	for _, col := range c.model.filled {
		if !col.PrimaryKey && !c.selection().omits(col.DBName) {
			if err := c.fill(col, c.rows); err != nil {
				return err
			}
		}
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
