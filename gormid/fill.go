package gormid

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/sqltype"
)

// Key gives a row its key early, and returns it. Call it in a BeforeCreate hook
// that needs the key, with the hook's own tx; otherwise the hook sees zero. A key
// that the row has already is kept, unless the Create omits it.
//
// It fails outside a Create, and for a model whose key the plugin does not fill.
func Key(tx *gorm.DB) (sqltype.ID, error) {
	var c *call
	if tx != nil && tx.Statement != nil {
		c = callOf(tx.Statement)
	}
	if c == nil || !c.creates || !c.model.fillsKey() || len(c.rows) == 0 || !sends(c.model.key, c.selection()) {
		return 0, errors.New("gormid: Key needs the tx of a BeforeCreate hook, of a model whose key the plugin fills")
	}
	row := c.stmt.ReflectValue
	if row.Kind() == reflect.Slice || row.Kind() == reflect.Array {
		if c.stmt.CurDestIndex >= row.Len() {
			return 0, errors.New("gormid: Key was called after the hooks: call it in BeforeCreate")
		}
		row = deref(row.Index(c.stmt.CurDestIndex))
	}
	if !c.inserted { // afterwards, a new key would be in no row
		if err := c.fillForInsert(c.model.key, []reflect.Value{row}, c.selection()); err != nil {
			return 0, err
		}
	}
	key := c.model.key.get(row)
	if key.Text != "" {
		return sqltype.Parse(key.Text)
	}
	return key.ID, nil
}

// fill gives an ID to each of rows that lacks one in col.
func (c *call) fill(col *column, rows []reflect.Value) error {
	n := 0
	for _, row := range rows {
		if !col.isZero(row) {
			continue
		}
		if n++; !writable(row) {
			return c.errNotWritable(col)
		}
	}
	if n == 0 {
		return nil
	}
	ids, err := c.takeIDs(col, n)
	if err != nil {
		return err
	}
	c.journal = slices.Grow(c.journal, n)
	for _, row := range rows {
		if col.isZero(row) {
			c.set(col, row, lookup.Key{ID: ids[0]})
			c.journal = append(c.journal, change{row: row, col: col, allocated: ids[0]})
			ids = ids[1:]
		}
	}
	return nil
}

func (c *call) errNotWritable(col *column) error {
	return fmt.Errorf("gormid: cannot set %s.%s: pass Create a pointer, a slice or a map that is not nil: %w", c.model.Name, col.Name, gorm.ErrInvalidValue)
}

// set puts key in a row; the zero key removes it.
func (c *call) set(col *column, row reflect.Value, key lookup.Key) {
	if row.Kind() == reflect.Map {
		// Without RETURNING, GORM gives a map an integer key as LastInsertId does.
		col.setInMap(row.Interface().(map[string]any), key, !c.canReturn() || c.stmt.Schema == nil)
	} else {
		col.set(row, key)
	}
}

// replace puts key in a row in place of before, which [call.undo] puts back.
func (c *call) replace(col *column, row reflect.Value, before, key lookup.Key) {
	c.journal = append(c.journal, change{row: row, col: col, before: before})
	c.set(col, row, key)
}

// An idIndex holds the IDs that the first changes of a journal gave to one column.
type idIndex struct {
	col     *column
	changes int
	ids     map[sqltype.ID]bool
}

// allocated returns the IDs that this call gave to col. [Key] may ask once for each row.
func (c *call) allocated(col *column) map[sqltype.ID]bool {
	if c.index.col != col {
		c.index = idIndex{col: col, ids: make(map[sqltype.ID]bool, len(c.journal))}
	}
	for _, ch := range c.journal[c.index.changes:] {
		if ch.col == col && ch.allocated != 0 {
			c.index.ids[ch.allocated] = true
		}
	}
	c.index.changes = len(c.journal)
	return c.index.ids
}
