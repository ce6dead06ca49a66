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
	err = c.draw(col.sourceName, c.family.take(col.sourceName, c.ids))
	if err = c.model.checkDraw(col, err, c.ids...); err != nil {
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
		changes[i].drawn = id
	}
	return twice, nil
}

func (c *call) draw(source string, ids []sqltype.ID) (err error) {
	switch len(ids) {
	case 0:
	case 1:
		ids[0], err = c.sources[source].Next(c.stmt.Context)
	default:
		err = c.sources[source].Fill(c.stmt.Context, ids)
	}
	return err
}

// checkDraw explains the Source's error, or refuses IDs that col cannot hold.
func (m *model) checkDraw(col *column, err error, ids ...sqltype.ID) error {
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

// readRows lists the structs or maps that the statement inserts, in its order.
func (c *call) readRows() error {
	v, m := c.stmt.ReflectValue, c.model
	clear(c.rows)
	c.rows = c.rows[:0]
	t, n := v.Type(), 1
	isList := v.Kind() == reflect.Slice || v.Kind() == reflect.Array
	if isList {
		t, n = t.Elem(), v.Len()
	}
	if t == reflect.TypeFor[map[string]any]() {
		if !isList {
			c.rows = append(c.rows, v)
		}
		for i := len(c.rows); i < n; i++ {
			c.rows = append(c.rows, v.Index(i))
		}
		return nil
	}
	if c.rows = m.appendStructs(c.rows, v); len(c.rows) != n && m.hasColumns() {
		return fmt.Errorf("gormid: a %s given to Create holds a nil, or is not a %s (for another type use Table, not Model): %w", v.Type(), m.Name, gorm.ErrInvalidData)
	}
	return nil
}

// appendStructs appends the struct that v is, or those that it lists, if they are the model's.
func (m *model) appendStructs(rows []reflect.Value, v reflect.Value) []reflect.Value {
	switch v = deref(v); v.Kind() {
	case reflect.Struct:
		if m.describes(v.Type()) {
			rows = append(rows, v)
		}
	case reflect.Slice, reflect.Array:
		if m.describes(v.Type().Elem()) {
			rows = slices.Grow(rows, v.Len())
			for i := range v.Len() {
				if row := deref(v.Index(i)); row.IsValid() {
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}

func (m *model) describes(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t == m.ModelType || t.Kind() == reflect.Struct && t.ConvertibleTo(m.ModelType)
}

func writable(row reflect.Value) bool {
	if row.Kind() == reflect.Map {
		return !row.IsNil()
	}
	return row.CanSet()
}

// dropRepeats inserts once a new struct that several parents point at. GORM
// weeds out repeats by key, and these had none; PostgreSQL refuses to upsert a
// row twice. The slice is GORM's own.
func (c *call) dropRepeats() {
	seen := make(map[reflect.Value]bool, len(c.rows))
	distinct := reflect.MakeSlice(c.stmt.ReflectValue.Type(), 0, len(c.rows))
	c.rows = slices.DeleteFunc(c.rows, func(row reflect.Value) bool {
		if seen[row] {
			return true
		}
		seen[row], distinct = true, reflect.Append(distinct, row.Addr())
		return false
	})
	c.stmt.ReflectValue, c.stmt.Dest = distinct, distinct.Interface()
}

// A selection is what Select, Omit and the fields' permissions let a Create write.
type selection struct {
	named      map[string]bool
	restricted bool
}

func narrowed(stmt *gorm.Statement) bool { return len(stmt.Selects)+len(stmt.Omits) > 0 }

func (c *call) selection() (s selection) {
	plain := !narrowed(c.stmt) && (c.model.key == nil || c.model.key.Creatable)
	for _, col := range c.model.filled {
		plain = plain && col.Creatable
	}
	if !plain {
		s.named, s.restricted = c.stmt.SelectAndOmitColumns(true, false)
	}
	return s
}

// omits reports whether name was ruled out, rather than just left out of a Select.
func (s selection) omits(name string) bool {
	selected, named := s.named[name]
	return named && !selected
}

func (s selection) includes(name string) bool {
	selected, named := s.named[name]
	return selected || !named && !s.restricted
}
