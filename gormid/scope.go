package gormid

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

// A scope joins a call to the Creates that GORM makes to save its
// associations. They find it in their context, the one thing that GORM hands
// on to all of them. A nil scope has no IDs.
type scope struct {
	model        *model
	rows         []reflect.Value
	outer, inner context.Context // the root's, without the scope and with it
	tx           gorm.ConnPool   // nil outside a transaction

	mu           sync.Mutex // hooks may pass the context to other goroutines
	closed       bool       // a context may outlive its call
	preallocated preallocation
	journal      []change
}

// A preallocation holds IDs, by the name of their source, that were allocated for
// associations before the transaction began.
type preallocation map[string][]sqltype.ID

func inTransaction(stmt *gorm.Statement) bool {
	_, ok := stmt.ConnPool.(gorm.TxCommitter)
	return ok
}

// savesAssociation reports whether GORM made this Create for a parent or a child of another row.
func (c *call) savesAssociation() bool {
	_, nested := c.db.Get("gorm:saved_association_map")
	return nested && c.scope != nil && !c.isRoot
}

func (c *call) joinScope() {
	f, ok := c.stmt.Context.Value(c.installation).(*scope)
	if !ok || f.isClosed() {
		return
	}
	if c.scope = f; f.tx != c.stmt.ConnPool && !c.savesAssociation() {
		c.scope = nil // a hook's own Create, which the scope's rollback does not reach
	}
}

func (f *scope) isClosed() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.closed
}

// preallocate allocates the IDs that the associations will need. Once GORM's
// transaction has begun, it may hold the pool's last connection or SQLite's
// write lock, and a Source that had to ask its store would wait in vain.
func (c *call) preallocate() error {
	if c.db.SkipDefaultTransaction || inTransaction(c.stmt) || !c.hasAssociations() {
		return nil
	}
	needed := map[string]int{}
	c.walk(c.model, c.rows, c.selection(), func(l link) {
		for _, col := range l.model.filled {
			if col.isZero(l.to) {
				needed[col.sourceName]++
			}
		}
		if l.JoinTable != nil {
			for _, col := range c.modelOf(c.db, l.JoinTable).filled {
				needed[col.sourceName]++
			}
		}
	})
	c.preallocated = preallocation{}
	for source, n := range needed {
		c.preallocated[source] = make([]sqltype.ID, n)
		if err := c.allocate(source, c.preallocated[source]); err != nil {
			return fmt.Errorf("gormid: get IDs for the associations of %s: %w", c.model.Name, err)
		}
	}
	return nil
}

// share opens a scope, unless the call is in one or has no associations.
func (c *call) share() error {
	if !c.hasAssociations() {
		return nil
	}
	if err := c.checkForeignKeys(); err != nil || c.scope != nil {
		return err
	}
	f := &scope{model: c.model, rows: slices.Clone(c.rows), outer: c.stmt.Context, preallocated: c.preallocated}
	if inTransaction(c.stmt) {
		f.tx = c.stmt.ConnPool
	}
	f.inner = context.WithValue(f.outer, c.installation, f)
	c.scope, c.isRoot, c.stmt.Context = f, true, f.inner
	return nil
}

// leaveScope passes a member's changes to the call that opened the scope,
// which undoes them if its transaction rolls back.
func (c *call) leaveScope() {
	f := c.scope
	f.mu.Lock()
	defer f.mu.Unlock()
	if !c.isRoot {
		f.journal = append(f.journal, c.journal...)
		return
	}
	if c.rolledBack() {
		c.journal = append(c.journal, f.journal...)
	}
	f.closed, f.preallocated, f.journal = true, nil, nil
	if c.stmt.Context == f.inner { // if not, a tracer has wrapped it and will look for its own
		c.stmt.Context = f.outer
	}
}

// take moves IDs that were preallocated to the front of ids, and returns the rest.
func (f *scope) take(source string, ids []sqltype.ID) []sqltype.ID {
	if f == nil {
		return ids
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	n := copy(ids, f.preallocated[source])
	if n > 0 {
		f.preallocated[source] = f.preallocated[source][n:]
	}
	return ids[n:]
}
