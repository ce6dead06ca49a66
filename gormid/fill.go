package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

// fill gives an ID to each row and column that lacks one.
func (c *call) fill() error {
	if err := c.readRows(); err != nil {
		return err
	}
	chosen, repeated := c.selection(), false
	for _, col := range c.model.filled {
		if chosen.omits(col.DBName) {
			continue
		}
		first := len(c.journal)
		c.journal = slices.Grow(c.journal, len(c.rows))
		for _, row := range c.rows {
			if !col.isZero(row) {
				continue
			}
			if !writable(row) {
				c.journal = c.journal[:first]
				return fmt.Errorf("gormid: cannot set %s.%s: pass Create a pointer, a slice or a map that is not nil: %w", c.model.Name, col.Name, gorm.ErrInvalidValue)
			}
			c.journal = append(c.journal, change{row: row, col: col})
		}
		twice, err := c.assign(col, c.journal[first:])
		if err != nil {
			return err
		}
		repeated = repeated || twice
	}
	if repeated && c.savesAssociation() {
		c.dropRepeats()
	}
	return nil
}

// assign carries out changes, and reports whether a row was among them twice.
func (c *call) assign(col *column, changes []change) (twice bool, err error) {
	if len(changes) == 0 {
		return false, nil
	}
	c.ids = slices.Grow(c.ids[:0], len(changes))[:len(changes)]
	err = c.allocate(col.sourceName, c.scope.take(col.sourceName, c.ids))
	if err = c.model.checkIDs(col, err, c.ids...); err != nil {
		return false, err
	}
	var pointees, spare reflect.Value
	if col.FieldType.Kind() == reflect.Pointer {
		pointees = reflect.MakeSlice(reflect.SliceOf(col.IndirectFieldType), len(changes), len(changes))
	}
	shared := len(changes) > 1 && c.stmt.ReflectValue.Type().Elem().Kind() == reflect.Pointer
	for i, id := range c.ids {
		if shared && !col.isZero(changes[i].row) {
			twice = true
			continue
		}
		if pointees.IsValid() {
			spare = pointees.Index(i)
		}
		col.set(changes[i].row, id, spare)
		changes[i].allocated = id
	}
	return twice, nil
}

func (c *call) allocate(source string, ids []sqltype.ID) (err error) {
	switch len(ids) {
	case 0:
	case 1:
		ids[0], err = c.sources[source].Next(c.stmt.Context)
	default:
		err = c.sources[source].Fill(c.stmt.Context, ids)
	}
	return err
}

// checkIDs explains the Source's error, or refuses IDs that col cannot hold.
func (m *model) checkIDs(col *column, err error, ids ...sqltype.ID) error {
	if err != nil {
		return fmt.Errorf("gormid: get an ID for %s.%s: %w", m.Name, col.Name, err)
	}
	for _, id := range ids {
		if id <= 0 || id>>col.bits != 0 {
			return fmt.Errorf("gormid: %s.%s cannot hold the ID %d: it takes 1 to %d; widen it, or tag it `firn:\"-\"`", m.Name, col.Name, id, uint64(1)<<col.bits-1)
		}
	}
	return nil
}
