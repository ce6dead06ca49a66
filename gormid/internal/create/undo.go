package create

import (
	"reflect"
	"slices"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// A change is an ID that the plugin put in a row.
type change struct {
	row       reflect.Value
	col       *model.Column
	before    model.Value
	allocated sqltype.ID // zero unless the ID is new
}

// replace puts value in a row in place of before, which undo puts back.
func (c *call) replace(col *model.Column, row reflect.Value, before, value model.Value) {
	c.journal = append(c.journal, change{row: row, col: col, before: before})
	c.put(col, row, value)
}

// rolledBack reports whether the call failed in a transaction of GORM's own.
func (c *call) rolledBack() (own bool) {
	if c.db.Error != nil {
		_, own = c.db.InstanceGet("gorm:started_transaction")
	}
	return own
}

// takeBack undoes the changes to one column.
func (c *call) takeBack(col *model.Column) {
	for _, ch := range slices.Backward(c.journal) {
		if ch.col == col {
			c.put(col, ch.row, ch.before)
		}
	}
}

// undo takes back every ID that the call gave out, and the copies that GORM made of
// them. One that stayed would turn the next Save into an upsert, which on MySQL
// overwrites whichever row shares a unique column.
func (c *call) undo() {
	unstored := make(map[sqltype.ID]bool, len(c.journal))
	for _, ch := range slices.Backward(c.journal) {
		c.put(ch.col, ch.row, ch.before)
		unstored[ch.allocated] = true
	}
	if delete(unstored, 0); len(unstored) == 0 {
		return
	}
	if _, ok := c.stmt.Clauses["RETURNING"]; ok && c.model.FillsKey() { // which may put other structs in the slice
		for i, row := range c.model.AppendStructs(nil, c.stmt.ReflectValue) {
			if i < len(c.rows) && row != c.rows[i] && row.CanSet() && unstored[c.model.Key.Get(row).ID] {
				c.model.Key.Put(row, model.Value{})
			}
		}
	}
	for again := true; again; { // a cleared foreign key may be the key that others refer to
		again = false
		c.models.Walk(c.db, c.model, c.rows, model.Selection{}, func(l model.Link) { again = c.clearForeignKeys(l, unstored) || again })
	}
}

// clearForeignKeys zeroes a link's copies of unstored IDs, and reports whether it had any.
func (c *call) clearForeignKeys(l model.Link, unstored map[sqltype.ID]bool) (cleared bool) {
	idIn := func(row reflect.Value, field *schema.Field) sqltype.ID {
		value, _ := field.ValueOf(c.stmt.Context, row)
		return model.ValueOf(value).ID
	}
	for _, ref := range l.References {
		if l.JoinTable != nil || ref.PrimaryKey == nil {
			continue
		}
		for _, to := range l.To {
			parent, child := to, l.From
			if ref.OwnPrimaryKey {
				parent, child = child, parent
			}
			if id := idIn(child, ref.ForeignKey); child.CanSet() && unstored[id] && idIn(parent, ref.PrimaryKey) != id {
				ref.ForeignKey.ReflectValueOf(c.stmt.Context, child).SetZero()
				cleared = true
			}
		}
	}
	return cleared
}
