package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
)

// readRows lists the structs or maps that the statement inserts, in its order.
func (c *call) readRows() error {
	v, m := c.stmt.ReflectValue, c.model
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
	if c.rows = m.appendStructs(c.rows, v); len(c.rows) != n && (m.hasColumns() || c.tableKey != nil) {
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
