package gormid

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

// A scope joins a call to the Creates that GORM makes to save its
// associations. They find it in their context, the one thing that GORM passes
// on to all of them.
type scope struct {
	model        *model
	rows         []reflect.Value
	outer, inner context.Context // the root's, without the scope and with it
	tx           gorm.ConnPool   // nil outside a transaction

	mu           sync.Mutex // hooks may pass the context to other goroutines
	closed       bool       // a context may outlive its call
	preallocated preallocation
	journals     [][]change // of the members
}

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
	s, ok := c.stmt.Context.Value(c.installation).(*scope)
	if !ok || s.isClosed() {
		return
	}
	if c.scope = s; s.tx != c.stmt.ConnPool && !c.savesAssociation() {
		c.scope = nil // a hook's own Create, which the scope's rollback does not reach
	}
}

func (s *scope) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// share opens a scope, unless the call is in one or has no associations.
func (c *call) share() error {
	if !c.hasAssociations() {
		return nil
	}
	if err := c.checkForeignKeys(); err != nil || c.scope != nil {
		return err
	}
	s := &scope{model: c.model, rows: slices.Clone(c.rows), outer: c.stmt.Context, preallocated: c.preallocated}
	if inTransaction(c.stmt) {
		s.tx = c.stmt.ConnPool
	}
	s.inner = context.WithValue(s.outer, c.installation, s)
	c.scope, c.isRoot, c.stmt.Context = s, true, s.inner
	return nil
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
	s.closed, s.preallocated, s.journals = true, nil, nil
	if c.stmt.Context == s.inner { // if not, a tracer has wrapped it and will look for its own
		c.stmt.Context = s.outer
	}
}

func (s *scope) take(source string, n int) []sqltype.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.preallocated.take(source, n)
}
