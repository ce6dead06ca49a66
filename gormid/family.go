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

// A family joins a call to the Creates that GORM makes to save its
// associations. They find it in their context, the one thing that GORM hands
// on to all of them. A nil family has no IDs.
type family struct {
	model *model
	rows  []reflect.Value
	tx    gorm.ConnPool // nil outside a transaction

	mu       sync.Mutex // hooks may pass the context to other goroutines
	reserved reserve
	journal  []change
}

// A reserve holds IDs, by the name of their source, that were drawn for
// associations before the transaction began.
type reserve map[string][]sqltype.ID

func inTransaction(stmt *gorm.Statement) bool {
	_, ok := stmt.ConnPool.(gorm.TxCommitter)
	return ok
}

// savesAssociation reports whether GORM made this Create for a parent or a child of another row.
func (c *call) savesAssociation() bool {
	_, nested := c.db.Get("gorm:saved_association_map")
	return nested && c.family != nil && c.outer == nil
}

func (c *call) joinFamily() {
	f, ok := c.stmt.Context.Value(c.installation).(*family)
	if !ok {
		return
	}
	if c.family = f; f.tx != c.stmt.ConnPool && !c.savesAssociation() {
		c.family = nil // a hook's own Create, which the family's rollback does not reach
	}
}

// reserve draws the IDs that the associations will need. Once GORM's
// transaction has begun, it may hold the pool's last connection or SQLite's
// write lock, and a Source that had to ask its store would wait in vain.
func (c *call) reserve() error {
	if !c.hasAssociations() {
		return nil
	}
	c.reserved = reserve{}
	if c.db.SkipDefaultTransaction || inTransaction(c.stmt) {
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
			for _, col := range c.modelOf(c.db, l.JoinTable.ModelType).filled {
				needed[col.sourceName]++
			}
		}
	})
	for source, n := range needed {
		c.reserved[source] = make([]sqltype.ID, n)
		if err := c.draw(source, c.reserved[source]); err != nil {
			return fmt.Errorf("gormid: get IDs for the associations of %s: %w", c.model.Name, err)
		}
	}
	return nil
}

// share opens a family, unless the call is in one or has no associations.
func (c *call) share() {
	if c.family != nil || c.reserved == nil && (!c.hooked || !c.hasAssociations()) {
		return
	}
	c.family = &family{model: c.model, rows: slices.Clone(c.rows), reserved: c.reserved}
	if inTransaction(c.stmt) {
		c.family.tx = c.stmt.ConnPool
	}
	c.outer = c.stmt.Context
	c.stmt.Context = context.WithValue(c.outer, c.installation, c.family)
}

// leaveFamily passes a member's changes to the call that opened the family,
// which undoes them if its transaction rolls back.
func (c *call) leaveFamily() {
	f := c.family
	f.mu.Lock()
	defer f.mu.Unlock()
	if c.outer == nil {
		f.journal = append(f.journal, c.journal...)
		return
	}
	if c.rolledBack() {
		c.journal = append(c.journal, f.journal...)
	}
	f.reserved, f.journal, c.stmt.Context = nil, nil, c.outer
}

// take moves reserved IDs to the front of ids, and returns the part that is still to be drawn.
func (f *family) take(source string, ids []sqltype.ID) []sqltype.ID {
	if f == nil {
		return ids
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	n := copy(ids, f.reserved[source])
	if n > 0 {
		f.reserved[source] = f.reserved[source][n:]
	}
	return ids[n:]
}
