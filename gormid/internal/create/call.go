// Package create fills the rows of one Create, and takes the IDs back if they are not stored.
//
// Its four steps run among GORM's callbacks:
//
//	Start               gets the IDs, for the associations too
//	                    (GORM begins its transaction and runs the Before hooks)
//	PassToAssociations  opens a scope for the Creates that save associations
//	                    (GORM saves the rows that these belong to)
//	Insert              fills the keys, inserts, and gives the rows of an upsert their stored keys
//	                    (GORM saves the children, runs the After hooks and commits)
//	Finish              takes back the keys that were not stored
//
// An Update has all but Insert, because it creates the new rows among a model's associations.
package create

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/insert"
	"github.com/firnid/firn/gormid/internal/model"
)

// A call is one Create or Update.
type call struct {
	models *model.Registry
	db     *gorm.DB
	stmt   *gorm.Statement
	model  *model.Info

	creates      bool // false in an Update
	rows         []reflect.Value
	tableKey     *model.Column // the table's filled key, if the model has no field for it
	preallocated *preallocation
	journal      []change
	newIDs       []model.IDSet // by filled column
	scope        *scope
	isRoot       bool // whether this call opened the scope
	inserted     bool
}

// slot names a call's place among its statement's clauses. GORM builds no
// clause of that name, and it costs less than InstanceSet.
const slot = "firn:call"

// Build makes a call a [clause.Expression], so that it can stand in its slot.
func (*call) Build(clause.Builder) {}

func newCall(db *gorm.DB, models *model.Registry, m *model.Info) *call {
	c := &call{models: models, db: db, stmt: db.Statement, model: m}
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

// Start begins a Create of the model m, if it has one. It fills the columns that are no part of the key,
// such as an order number. The key stays zero, because that is how hooks tell that a row is new.
func Start(db *gorm.DB, models *model.Registry, m *model.Info) error {
	if m == nil {
		return nil
	}
	tableKey := models.MissingKey(db, m, model.TableOf(db.Statement))
	if m.Err != nil || !m.HasColumns() && len(m.Relations) == 0 && tableKey == nil {
		return m.Err
	}
	c := newCall(db, models, m)
	c.creates, c.tableKey, c.newIDs = true, tableKey, make([]model.IDSet, len(m.Filled))
	if err := c.readRows(); err != nil {
		return err
	}
	if len(c.rows) > 1 && m.FillsKey() && c.savesAssociation() {
		c.dropRepeats()
	}
	if err := c.preallocate(); err != nil {
		return err
	}
	for _, col := range m.Filled {
		if !col.PrimaryKey && !c.selection().Omits(col.DBName) {
			if err := c.fill(col, c.rows, model.Selection{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// StartUpdate begins an Update of the model m.
func StartUpdate(db *gorm.DB, models *model.Registry, m *model.Info) error {
	if db.Statement.Schema == nil || len(m.Relations) == 0 {
		return nil
	}
	c := newCall(db, models, m)
	c.rows = m.AppendStructs(nil, reflect.ValueOf(c.stmt.Model))
	return c.preallocate()
}

// PassToAssociations lets the Creates that GORM makes for associations use the IDs that Start got.
func PassToAssociations(db *gorm.DB) error {
	c := callOf(db.Statement)
	if c == nil || !c.hasAssociations() {
		return nil
	}
	if c.scope == nil {
		c.openScope()
	}
	return c.checkForeignKeys()
}

// Insert fills the rows, has gormCreate store them, and leaves each with the IDs of its stored row.
func Insert(db *gorm.DB, cache *catalog.Cache, gormCreate func(*gorm.DB)) error {
	c := callOf(db.Statement)
	if c == nil {
		gormCreate(db)
		return nil
	}
	m := c.model
	added, err := c.fillAll()
	if err != nil {
		return err
	}
	if m.FillsKey() && !m.Key.Readable && !m.Key.Creatable {
		defer c.takeBack(m.Key) // the struct is not to know it
	}
	sendsIDs := len(m.Filled) > 0 && len(c.rows) > 0 && sends(m.Filled[0], c.selection())
	stored, err := insert.Request{DB: db, Model: m, Catalog: cache, Rows: c.rows, SendsIDs: sendsIDs, Added: added, NewIDs: c.allocated}.Run(gormCreate)
	if c.inserted = err == nil && db.Error == nil; !c.inserted {
		return err // after a failed lookup no key can be trusted
	}
	err = c.applyStored(stored)
	if c.stmt.Schema == nil && m.FillsKey() && !db.DryRun {
		for _, row := range c.rows { // GORM reports LastInsertId like this in maps that have no model
			row.Interface().(map[string]any)["@id"] = int64(m.Key.Get(row).ID)
		}
	}
	return err
}

// Finish ends a Create or an Update, after GORM's transaction.
func Finish(db *gorm.DB) {
	c := callOf(db.Statement)
	if c == nil {
		return
	}
	if c.scope != nil {
		c.leaveScope()
	}
	if db.Error != nil && (!c.inserted || c.rolledBack()) {
		c.undo()
	}
	delete(c.stmt.Clauses, slot)
}

// applyStored gives each row of an upsert the IDs of its stored row, or none.
func (c *call) applyStored(stored [][]model.Value) (err error) {
	moved := map[model.Value]model.Value{}
	for i, ids := range stored {
		row, settled := c.rows[i], ids != nil
		for at, col := range c.model.Filled {
			was, value := col.Get(row), model.Value{}
			if ids != nil {
				value = ids[at]
			}
			switch {
			case was == value:
			case !model.Writable(row):
				settled = settled && at > 0
			case at == 0 && c.allocated(col).Has(was):
				c.put(col, row, value) // the journal has the zero that was there before
			default:
				if c.replace(col, row, was, value); col == c.model.Key {
					moved[was] = value
				}
			}
		}
		if !settled && err == nil {
			err = c.refuseDangling(i)
		}
	}
	if len(moved) > 0 && c.savesAssociation() {
		c.moveCopies(moved)
	}
	return err
}

// moveCopies fixes the other structs of an association whose preset key has moved.
// GORM saved one of them for all, and will link to each by the key that it holds.
func (c *call) moveCopies(moved map[model.Value]model.Value) {
	key := c.model.Key
	c.models.Walk(c.db, c.scope.model, c.scope.rows, model.Selection{}, func(l model.Link) {
		if l.Model != c.model {
			return
		}
		for _, row := range l.To {
			if was := key.Get(row); row.CanSet() && moved[was] != (model.Value{}) {
				c.replace(key, row, was, moved[was])
			}
		}
	})
}

// refuseDangling fails if GORM is about to store a reference to row i, whose key is unknown.
func (c *call) refuseDangling(i int) error {
	// GORM names the conflict's columns only for children, unless it saves associations in full.
	conflict, _ := c.stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	referred := c.model.FillsKey() && c.savesAssociation() && (len(conflict.Columns) == 0 || c.db.FullSaveAssociations)
	chosen := c.selection()
	for _, rel := range c.model.Relations {
		referred = referred || rel.InAny(c.rows[i]) && chosen.Includes(rel.Name) &&
			slices.ContainsFunc(rel.References, func(ref *schema.Reference) bool { return ref.OwnPrimaryKey && c.model.ReferredBy(ref) != nil })
	}
	switch {
	case !referred:
		return nil
	case !model.Writable(c.rows[i]):
		return fmt.Errorf("gormid: cannot give a %s its stored key, so its children would point at nothing: pass Create a pointer", c.model.Name)
	}
	return fmt.Errorf("gormid: %s %d of %d was not inserted and matches no single stored row, so its associations would point at nothing: "+
		"name one unique index in OnConflict.Columns", c.model.Name, i+1, len(c.rows))
}
