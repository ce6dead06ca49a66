package gormid

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/sqltype"
)

// A column reads and writes one field's ID in a row, which is a struct or a
// map[string]any. GORM's own accessors allocate, and truncate in silence.
type column struct {
	*schema.Field
	source     sqltype.Source
	sourceName string
	path       []int // from the row to the field
	inner      []int // from a typed key to its integer
	scans      bool  // the integer can be reached only through Scan and Value
	bits       int   // how many bits of a positive ID fit
}

func newColumn(field *schema.Field) (*column, error) {
	col := &column{Field: field, path: pathOf(field), bits: 63}
	t := field.IndirectFieldType
	for t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).IsExported() {
		col.inner, t = append(col.inner, 0), t.Field(0).Type
	}
	switch {
	case isInteger(t):
		col.bits = valueBits(t, min(t.Bits(), declaredBits(field)))
	case wrapsID(t), t == reflect.TypeFor[sql.NullInt64]():
		_, col.scans = reflect.New(field.IndirectFieldType).Interface().(sql.Scanner)
	}
	if !isInteger(t) && !col.scans {
		return nil, fmt.Errorf("a %s cannot hold an ID: make the field a sqltype.ID", field.FieldType)
	}
	return col, nil
}

// copiesTo reports whether GORM can give each of the column's IDs to a foreign key. It
// converts as Go does, cutting off high bits and making one rune of a named integer.
func (c *column) copiesTo(foreign *schema.Field) bool {
	switch t := foreign.IndirectFieldType; {
	case t.Kind() == reflect.String:
		return !isInteger(c.IndirectFieldType) || c.IndirectFieldType.PkgPath() == ""
	case isInteger(t):
		return valueBits(t, t.Bits()) >= c.bits
	}
	return true
}

// declaredBits is the width that a size tag gives the column. Outside its strict mode
// MySQL stores the largest number that fits, with no error.
func declaredBits(field *schema.Field) int {
	if size, err := strconv.Atoi(field.TagSettings["SIZE"]); err == nil && size > 0 && !wrapsID(field.IndirectFieldType) {
		return size
	}
	return 64
}

// valueBits is how many bits of a positive ID fit in an integer of t's sign and the given size.
func valueBits(t reflect.Type, size int) int {
	if reflect.Zero(t).CanInt() || size == 64 {
		return size - 1
	}
	return size
}

func isInteger(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64 }

// wrapsID reports whether t is one of sqltype's IDs, or a struct that begins with one.
func wrapsID(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for i := range t.NumField() {
			if field := t.Field(i); field.Type.Size() > 0 {
				return wrapsID(field.Type)
			}
		}
	}
	return t == reflect.TypeFor[sqltype.ID]() || t == reflect.TypeFor[sqltype.Base58ID]()
}

// pathOf undoes GORM's notation, in which a negative index is an embedded pointer.
func pathOf(field *schema.Field) []int {
	path := make([]int, len(field.StructField.Index))
	for i, index := range field.StructField.Index {
		path[i] = max(index, -index-1)
	}
	return path
}

// follow returns the value at path, behind any pointers. It is invalid if one of them is nil.
func follow(v reflect.Value, path []int) reflect.Value {
	for _, index := range path {
		if v = deref(v.Field(index)); !v.IsValid() {
			break
		}
	}
	return v
}

func deref(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

// isZero reports whether row has no ID here.
func (c *column) isZero(row reflect.Value) bool {
	if row.Kind() == reflect.Map {
		m := row.Interface().(map[string]any)
		id, ok := asID(m[c.nameIn(m)])
		return ok && id == 0
	}
	v := follow(row, c.path)
	if v.IsValid() && c.scans {
		id, ok := asID(v.Interface())
		return ok && id == 0
	}
	return !v.IsValid() || v.IsZero()
}

// set puts id in row; zero removes the ID. A pointer field is pointed at
// spare, or at a new value if that is invalid: rows may share the old pointer.
func (c *column) set(row reflect.Value, id sqltype.ID, spare reflect.Value) {
	if row.Kind() == reflect.Map {
		m := row.Interface().(map[string]any)
		name := c.nameIn(m)
		delete(m, c.DBName) // GORM may have added it beside the user's name
		delete(m, name)
		if id != 0 {
			v := reflect.New(c.IndirectFieldType).Elem()
			c.store(v, id)
			m[name] = v.Interface()
		}
		return
	}
	v := row
	for _, index := range c.path {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(index)
	}
	if id == 0 {
		v.SetZero()
		return
	}
	for ; v.Kind() == reflect.Pointer; v = v.Elem() {
		if spare.IsValid() && spare.Type() == v.Type().Elem() {
			v.Set(spare.Addr())
		} else {
			v.Set(reflect.New(v.Type().Elem()))
		}
	}
	c.store(v, id)
}

func (c *column) store(v reflect.Value, id sqltype.ID) {
	if c.scans {
		_ = v.Addr().Interface().(sql.Scanner).Scan(int64(id)) // an ID's Scan takes any int64
	} else if v = follow(v, c.inner); v.CanInt() {
		v.SetInt(int64(id))
	} else {
		v.SetUint(uint64(id))
	}
}

// nameIn returns the name that m has for the column: "ID", "id" or the like.
func (c *column) nameIn(m map[string]any) string {
	for name := range m {
		if name != c.DBName && c.Schema.LookUpField(name) == c.Field {
			return name
		}
	}
	return c.DBName
}

// asID reads a value as a driver would. It fails for what is not an integer, such as an SQL expression.
func asID(v any) (sqltype.ID, bool) {
	value, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil {
		return 0, false
	}
	var n sql.NullInt64
	if text, ok := value.(string); ok {
		if value = strings.TrimSpace(text); value == "" {
			return 0, true
		}
	}
	err = n.Scan(value)
	return sqltype.ID(n.Int64), err == nil
}
