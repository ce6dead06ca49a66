package gormid

import (
	"reflect"
	"slices"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/sqltype"
)

// A change is an ID that the plugin put in a row.
type change struct {
	row       reflect.Value
	col       *column
	before    lookup.Key
	allocated sqltype.ID // zero unless the ID is new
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
		c.set(ch.col, ch.row, ch.before)
		unstored[ch.allocated] = true
	}
	if delete(unstored, 0); len(unstored) > 0 {
		c.unlink(unstored)
	}
}

// takeBack undoes the changes to one column.
func (c *call) takeBack(col *column) {
	for _, ch := range slices.Backward(c.journal) {
		if ch.col == col {
			c.set(col, ch.row, ch.before)
		}
	}
}

// unlink clears the copies that GORM made of IDs that were taken back: foreign
// keys, and the keys of the structs that RETURNING put in place of the user's.
func (c *call) unlink(unstored map[sqltype.ID]bool) {
	if _, ok := c.stmt.Clauses["RETURNING"]; ok && c.model.fillsKey() {
		for i, row := range c.model.appendStructs(nil, c.stmt.ReflectValue) {
			if i < len(c.rows) && row != c.rows[i] && row.CanSet() && unstored[c.idIn(row, c.model.key.Field)] {
				c.model.key.set(row, lookup.Key{})
			}
		}
	}
	for again := true; again; { // a cleared foreign key may be the key that others refer to
		again = false
		c.walk(c.model, c.rows, selection{}, func(l link) { again = c.clearForeignKeys(l, unstored) || again })
	}
}

// clearForeignKeys zeroes a link's copies of unstored IDs, and reports whether it had any.
func (c *call) clearForeignKeys(l link, unstored map[sqltype.ID]bool) (cleared bool) {
	for _, ref := range l.References {
		if l.JoinTable != nil || ref.PrimaryKey == nil {
			continue
		}
		for _, to := range l.to {
			parent, child := to, l.from
			if ref.OwnPrimaryKey {
				parent, child = child, parent
			}
			if !child.CanSet() {
				continue
			}
			if id := c.idIn(child, ref.ForeignKey); unstored[id] && c.idIn(parent, ref.PrimaryKey) != id {
				ref.ForeignKey.ReflectValueOf(c.stmt.Context, child).SetZero()
				cleared = true
			}
		}
	}
	return cleared
}

// idIn returns the integer in a struct's field, or zero if it holds none.
func (c *call) idIn(row reflect.Value, field *schema.Field) sqltype.ID {
	value, _ := field.ValueOf(c.stmt.Context, row)
	return lookup.KeyOf(value).ID
}
