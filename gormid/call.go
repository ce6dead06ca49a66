package gormid

import (
	"context"
	"reflect"
	"slices"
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
type call struct {
	*installation
	db    *gorm.DB
	stmt  *gorm.Statement
	model *model

	rows     []reflect.Value
	ids      []sqltype.ID // room for a draw
	journal  []change
	reserved reserve
	family   *family
	outer    context.Context // the statement's context before this call opened the family
	saved    statement
	hooked   bool // whether users' code may have changed the rows since the start
	inserted bool
}

// A change is an ID that the plugin put in a row.
type change struct {
	row    reflect.Value
	col    *column
	before sqltype.ID
	drawn  sqltype.ID // zero if the ID is that of a row that an upsert met
}

// slot names a call's place among its statement's clauses. GORM builds no
// clause of that name, and unlike InstanceSet the map costs no allocation.
const slot = "firn:call"

// Build makes a call a [clause.Expression], so that it can stand in its slot.
func (*call) Build(clause.Builder) {}

var calls = sync.Pool{New: func() any { return new(call) }}

// step turns a method into a callback that does nothing where no call was started.
func step(method func(*call) error) func(*gorm.DB) {
	return func(db *gorm.DB) {
		if c, ok := db.Statement.Clauses[slot].Expression.(*call); ok && c.stmt == db.Statement {
			_ = db.AddError(method(c))
		}
	}
}

// start returns nil if the plugin has nothing to do with the statement.
func (in *installation) start(db *gorm.DB, isCreate bool) *call {
	stmt := db.Statement
	if db.Error != nil || stmt.Schema == nil {
		return nil
	}
	m := in.modelOf(db, stmt.Schema.ModelType)
	if isCreate && m.err != nil {
		_ = db.AddError(m.err)
		return nil
	}
	if len(m.relations) == 0 && (!isCreate || m.key == nil && len(m.filled) == 0) {
		return nil
	}
	c := calls.Get().(*call)
	c.installation, c.db, c.stmt, c.model = in, db, stmt, m
	stmt.Clauses[slot] = clause.Clause{Expression: c}
	c.joinFamily()
	return c
}

func (in *installation) startCreate(db *gorm.DB) {
	if c := in.start(db, true); c != nil {
		c.hooked = !c.stmt.SkipHooks && (c.model.BeforeSave || c.model.BeforeCreate)
		err := c.fill()
		if err == nil {
			err = c.reserve()
		}
		_ = db.AddError(err)
	}
}

func (in *installation) startUpdate(db *gorm.DB) {
	if c := in.start(db, false); c != nil {
		c.hooked = true // Updates(map) may yet attach a parent
		c.rows = c.model.appendStructs(c.rows, reflect.ValueOf(c.stmt.Model))
		_ = db.AddError(c.reserve())
	}
}

func (c *call) finish() error {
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
	return nil
}

// rolledBack reports whether the call failed in a transaction of GORM's own.
func (c *call) rolledBack() bool {
	if c.db.Error == nil {
		return false
	}
	_, own := c.db.InstanceGet("gorm:started_transaction")
	return own
}

// undo takes back every ID that the call gave out. One that stayed would turn
// the next Save into an upsert, which on MySQL overwrites whichever row shares
// a unique column.
func (c *call) undo() {
	unstored := make(map[sqltype.ID]bool, len(c.journal))
	for _, ch := range slices.Backward(c.journal) {
		ch.col.set(ch.row, ch.before, reflect.Value{})
		unstored[ch.drawn] = true
	}
	if delete(unstored, 0); len(unstored) > 0 {
		c.unlink(unstored)
	}
}
