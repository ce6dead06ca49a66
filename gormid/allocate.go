package gormid

import (
	"fmt"
	"slices"

	"github.com/firnid/firn/sqltype"
)

// A preallocation holds IDs that no row has yet, by the name of their source.
type preallocation map[string][]sqltype.ID

// take removes up to n IDs.
func (p preallocation) take(source string, n int) []sqltype.ID {
	ids := p[source]
	if n = min(n, len(ids)); n > 0 {
		p[source] = ids[n:]
	}
	return ids[:n:n]
}

// preallocate gets the IDs that the rows and their associations will need. Once
// GORM's transaction has begun, it may hold the pool's last connection or SQLite's
// write lock, and a Source that had to ask its store would wait in vain.
func (c *call) preallocate() error {
	if c.scope != nil {
		return nil // its root has done this
	}
	needed, chosen := map[string]int{}, c.selection()
	for _, col := range c.model.filled {
		switch {
		case !c.creates || !sends(col, chosen):
		case chosen.omits(col.DBName):
			needed[col.source] += len(c.rows)
		default:
			needed[col.source] += col.countZeros(c.rows)
		}
	}
	if c.tableKey != nil {
		needed[c.tableKey.source] += len(c.rows)
	}
	if !c.db.SkipDefaultTransaction && !inTransaction(c.stmt) && c.hasAssociations() {
		count := func(m *model, rows int, unfilled func(*column) int) {
			for _, col := range m.filled {
				needed[col.source] += unfilled(col)
			}
			if key := c.missingKey(m, m.Table); key != nil {
				needed[key.source] += rows
			}
		}
		c.walk(c.model, c.rows, chosen, func(l link) {
			count(l.model, len(l.to), func(col *column) int { return col.countZeros(l.to) })
			if l.JoinTable != nil { // GORM has yet to make these rows
				count(c.modelOf(c.db, l.JoinTable), len(l.to), func(*column) int { return len(l.to) })
			}
		})
	}
	for source, n := range needed {
		if n == 0 {
			continue
		}
		ids, err := c.allocate(source, n)
		if err != nil {
			return err
		}
		if c.preallocated == nil {
			c.preallocated = preallocation{}
		}
		c.preallocated[source] = ids
	}
	return nil
}

// takeIDs returns n IDs that fit col. It asks the Source only for rows that were not foreseen, such as a hook's.
func (c *call) takeIDs(col *column, n int) (ids []sqltype.ID, err error) {
	if c.scope != nil {
		ids = c.scope.take(col.source, n)
	} else {
		ids = c.preallocated.take(col.source, n)
	}
	if len(ids) < n {
		more, err := c.allocate(col.source, n-len(ids))
		if err != nil {
			return nil, err
		}
		ids = slices.Concat(ids, more)
	}
	return ids, col.checkIDs(ids)
}

func (c *call) allocate(source string, n int) (ids []sqltype.ID, err error) {
	if ids = make([]sqltype.ID, n); n == 1 {
		ids[0], err = c.sources[source].Next(c.stmt.Context)
	} else {
		err = c.sources[source].Fill(c.stmt.Context, ids)
	}
	if err != nil {
		return nil, fmt.Errorf("gormid: get IDs for %s: %w", c.model.Name, err)
	}
	return ids, nil
}
