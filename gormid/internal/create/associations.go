package create

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/firnid/firn/gormid/internal/model"
)

// A scope joins a call to the Creates that GORM makes to save its
// associations. They find it in their context, the one thing that GORM passes
// on to all of them.
type scope struct {
	model        *model.Info
	rows         []reflect.Value
	outer, inner context.Context // the root's, without the scope and with it
	tx           gorm.ConnPool   // nil outside a transaction
	preallocated *preallocation

	mu       sync.Mutex // hooks may pass the context to other goroutines
	closed   bool       // a context may outlive its call
	journals [][]change // of the members
}

func inTransaction(stmt *gorm.Statement) bool {
	_, ok := stmt.ConnPool.(gorm.TxCommitter)
	return ok
}

func (c *call) hasAssociations() bool {
	return slices.ContainsFunc(c.model.Relations, func(r model.Relation) bool { return r.InAny(c.rows...) })
}

// savesAssociation reports whether GORM made this Create for a parent or a child of another row.
func (c *call) savesAssociation() bool {
	_, nested := c.db.Get("gorm:saved_association_map")
	return nested && c.scope != nil && !c.isRoot
}

func (c *call) openScope() {
	s := &scope{model: c.model, rows: slices.Clone(c.rows), outer: c.stmt.Context, preallocated: c.preallocated}
	if inTransaction(c.stmt) {
		s.tx = c.stmt.ConnPool
	}
	s.inner = context.WithValue(s.outer, c.models, s)
	c.scope, c.isRoot, c.stmt.Context = s, true, s.inner
}

func (c *call) joinScope() {
	s, ok := c.stmt.Context.Value(c.models).(*scope)
	if !ok {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.scope = s; s.closed || s.tx != c.stmt.ConnPool && !c.savesAssociation() {
		c.scope = nil // a hook's own Create, which the scope's rollback does not reach
	}
}

// leaveScope passes a member's changes to the call that opened the scope,
// which undoes them if its transaction rolls back.
func (c *call) leaveScope() {
	s := c.scope
	s.mu.Lock()
	defer s.mu.Unlock()
	if !c.isRoot {
		s.journals = append(s.journals, c.journal)
		return
	}
	if c.rolledBack() {
		c.journal = append(c.journal, slices.Concat(s.journals...)...)
	}
	s.closed, s.journals = true, nil
	if c.stmt.Context == s.inner { // if not, a tracer has wrapped it and will look for its own
		c.stmt.Context = s.outer
	}
}

// checkForeignKeys refuses to let GORM copy an ID to a field that would spoil it.
func (c *call) checkForeignKeys() error {
	chosen := c.selection()
	for _, rel := range c.model.Relations {
		if !chosen.Includes(rel.Name) || !rel.InAny(c.rows...) {
			continue
		}
		for _, ref := range rel.References {
			parent := c.model
			if !ref.OwnPrimaryKey {
				parent = c.models.Of(c.db, rel.FieldSchema)
			}
			if key := parent.ReferredBy(ref); key != nil && !key.CopiesTo(ref.ForeignKey) {
				return fmt.Errorf("gormid: %s.%s is of type %s, and cannot hold every %s.%s: make it a %s, and its column a BIGINT",
					ref.ForeignKey.Schema.Name, ref.ForeignKey.Name, ref.ForeignKey.FieldType, parent.Name, key.Name, key.IndirectFieldType)
			}
		}
	}
	return nil
}

// dropRepeats inserts once a new struct that several parents point at. GORM
// weeds out repeats by key, and these had none; PostgreSQL refuses to upsert a
// row twice. The slice is GORM's own.
func (c *call) dropRepeats() {
	n := len(c.rows)
	seen := make(map[uintptr]bool, n)
	c.rows = slices.DeleteFunc(c.rows, func(row reflect.Value) bool {
		address := row.Addr().Pointer()
		repeated := seen[address]
		seen[address] = true
		return repeated
	})
	if len(c.rows) < n {
		distinct := reflect.MakeSlice(c.stmt.ReflectValue.Type(), len(c.rows), len(c.rows))
		for i, row := range c.rows {
			distinct.Index(i).Set(row.Addr())
		}
		c.stmt.ReflectValue, c.stmt.Dest = distinct, distinct.Interface()
	}
}
