package gormid

import (
	"reflect"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// A call follows one Create through GORM's callbacks:
//
//	startCreate   draws the IDs, for the associations too
//	              (GORM begins its transaction and runs the Before hooks)
//	share         opens a family for the Creates that save associations
//	              (GORM saves the rows that these belong to)
//	beforeInsert  makes sure that the INSERT carries the keys
//	              (GORM inserts)
//	afterInsert   gives the rows of an upsert their stored keys
//	              (GORM saves the children, runs the After hooks and commits)
//	finish        takes back the keys that were not stored
//
// The simplest Creates do without one: see [installation.fillQuickly].
type call struct {
	*installation
	db    *gorm.DB
	stmt  *gorm.Statement
	model *model

	rows     []reflect.Value
	ids      []sqltype.ID // room for a draw
	journal  []change
	ahead    stock
	family   *family
	founder  bool // whether this call opened the family
	saved    statement
	inserted bool
}

// slot names a call's place among its statement's clauses. GORM builds no
// clause of that name, and unlike InstanceSet the map costs no allocation.
const slot = "firn:call"

// Build makes a call a [clause.Expression], so that it can stand in its slot.
func (*call) Build(clause.Builder) {}

// A holder stands beside a call in its slot. A hook that clones the statement
// copies the slot, and may use the clone after the call has been recycled.
type holder gorm.Statement

func (*holder) Build(clause.Builder) {}

var calls = sync.Pool{New: func() any { return new(call) }}

func (in *installation) newCall(db *gorm.DB, m *model) *call {
	c := calls.Get().(*call)
	c.installation, c.db, c.stmt, c.model = in, db, db.Statement, m
	c.stmt.Clauses[slot] = clause.Clause{Expression: c, AfterExpression: (*holder)(c.stmt)}
	c.joinFamily()
	return c
}

// callOf returns the statement's call, if it has one. A marked statement has
// none, until it turns out to need one.
func (in *installation) callOf(db *gorm.DB, needed func(*gorm.DB) bool) *call {
	if isMarked(db.Statement) {
		if needed(db) {
			return in.catchUp(db)
		}
	} else if held := db.Statement.Clauses[slot]; held.AfterExpression == (*holder)(db.Statement) {
		return held.Expression.(*call)
	}
	return nil
}

func (c *call) finish() {
	if c.family != nil {
		c.leaveFamily()
	}
	if c.db.Error != nil && (!c.inserted || c.rolledBack()) {
		c.undo()
	}
	delete(c.stmt.Clauses, slot)
	clear(c.rows)
	clear(c.journal)
	*c = call{rows: c.rows[:0], journal: c.journal[:0], ids: c.ids}
	calls.Put(c)
}
