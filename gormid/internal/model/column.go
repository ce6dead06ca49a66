package model

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

// A Column reads and writes one field's ID in a row. GORM's own accessors
// allocate, and truncate in silence.
type Column struct {
	*schema.Field
	Source  string              // its name
	ByTable sqltype.TableSource // that source, if it numbers each table and the column is a key

	path      []int      // from the row to the field
	inner     []int      // from a typed key to its integer
	scans     bool       // the integer can be reached only through Scan and Value
	max       sqltype.ID // the largest ID that fits
	guardJSON bool
}

func (c *Config) newColumn(field *schema.Field, source string) (*Column, error) {
	col := &Column{Field: field, Source: source, path: PathOf(field), guardJSON: c.GuardsJSON(field)}
	if field.PrimaryKey {
		col.ByTable, _ = c.Sources[source].(sqltype.TableSource)
	}
	t := field.IndirectFieldType
	for t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).IsExported() {
		col.inner, t = append(col.inner, 0), t.Field(0).Type
	}
	if t.Kind() == reflect.Struct && (WrapsID(t) || t == reflect.TypeFor[sql.NullInt64]()) {
		_, col.scans = reflect.New(field.IndirectFieldType).Interface().(sql.Scanner)
	}
	if !IsInteger(t) && t.Kind() != reflect.String && !col.scans {
		return nil, fmt.Errorf("a %s cannot hold an ID: make the field a sqltype.ID", field.FieldType)
	}
	col.max = Capacity(field, t)
	return col, nil
}

// CheckIDs refuses IDs that the column, or its readers, would spoil.
func (c *Column) CheckIDs(ids []sqltype.ID) error {
	for _, id := range ids {
		switch {
		case id <= 0 || id > c.max:
			return fmt.Errorf("gormid: %s.%s cannot hold the ID %d: it takes 1 to %d; widen it, or tag it `firn:\"-\"`", c.Schema.Name, c.Name, id, c.max)
		case c.guardJSON && id > jsonnum.MaxSafe:
			return fmt.Errorf("gormid: %w", jsonnum.Check(int64(id), c.Schema.Name+"."+c.Name, "gormid", "sqltype.ID"))
		}
	}
	return nil
}

// CopiesTo reports whether GORM can give each of the column's IDs to a foreign key. It
// converts as Go does, cutting off high bits and making one rune of a named integer.
func (c *Column) CopiesTo(foreign *schema.Field) bool {
	switch t := foreign.IndirectFieldType; {
	case t.Kind() == reflect.String:
		return !IsInteger(c.IndirectFieldType) || c.IndirectFieldType.PkgPath() == ""
	case IsInteger(t):
		return maxOf(t, t.Bits()) >= c.max
	}
	return true
}

// Get returns what a row holds in the column.
func (c *Column) Get(row reflect.Value) Value {
	if row.Kind() == reflect.Map {
		_, value := c.entryIn(row.Interface().(map[string]any))
		return ValueOf(value)
	}
	v := follow(row, c.path)
	if v.IsValid() && !c.scans {
		v = follow(v, c.inner)
	}
	switch {
	case !v.IsValid():
		return Value{}
	case v.CanInt():
		return Value{ID: sqltype.ID(v.Int())}
	case v.CanUint() && int64(v.Uint()) >= 0:
		return Value{ID: sqltype.ID(v.Uint())}
	}
	return ValueOf(v.Interface())
}

// IsZero reports whether a row holds nothing in the column.
func (c *Column) IsZero(row reflect.Value) bool { return c.Get(row) == Value{} }

// Put sets the column in a struct. A pointer field gets a new pointer, since rows may share the old one.
func (c *Column) Put(row reflect.Value, value Value) {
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
	if value == (Value{}) {
		v.SetZero()
		return
	}
	for ; v.Kind() == reflect.Pointer; v = v.Elem() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	c.store(v, value)
}

// PutInMap sets the column in a map. If asInt64, a plain integer becomes an int64, and not the field's type.
func (c *Column) PutInMap(m map[string]any, value Value, asInt64 bool) {
	name, _ := c.entryIn(m)
	switch t := c.IndirectFieldType; {
	case value == Value{}:
		delete(m, name)
	case asInt64 && value.Text == "" && IsInteger(t) && !IsID(t):
		m[name] = int64(value.ID)
	default:
		m[name] = c.Typed(value)
	}
}

// Typed returns an ID in the field's type, and text as it is.
func (c *Column) Typed(value Value) any {
	if value.Text != "" {
		return value.Text
	}
	v := reflect.New(c.IndirectFieldType).Elem()
	c.store(v, value)
	return v.Interface()
}

func (c *Column) store(v reflect.Value, value Value) {
	if c.scans {
		_ = v.Addr().Interface().(sql.Scanner).Scan(int64(value.ID)) // an ID's Scan takes any int64
		return
	}
	switch v = follow(v, c.inner); {
	case v.CanInt():
		v.SetInt(int64(value.ID))
	case v.CanUint() && value.Text == "":
		v.SetUint(uint64(value.ID))
	case v.CanUint(): // an old key that is too large for an ID
		n, _ := strconv.ParseUint(value.Text, 10, 64)
		v.SetUint(n)
	case value.Text == "":
		v.SetString(value.ID.String())
	default:
		v.SetString(value.Text)
	}
}

// entryIn returns what m has for the column, under the name "ID", "id" or the like.
func (c *Column) entryIn(m map[string]any) (name string, value any) {
	if value, ok := m[c.DBName]; ok {
		return c.DBName, value
	}
	for name, value := range m {
		if c.Schema.LookUpField(name) == c.Field {
			return name, value
		}
	}
	return c.DBName, nil
}

// A Value is what a filled column holds: an ID, or else the text of something
// else, such as a UUID from before Firn. The zero Value is nothing.
type Value struct {
	ID   sqltype.ID
	Text string
}

// ValueOf reads v as a driver would. NULL and blank text are the zero Value.
func ValueOf(v any) Value {
	switch n := reflect.ValueOf(v); {
	case v == nil:
		return Value{}
	case n.CanInt():
		return Value{ID: sqltype.ID(n.Int())}
	case n.CanUint() && n.Uint() <= math.MaxInt64:
		return Value{ID: sqltype.ID(n.Uint())}
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil {
		return Value{Text: fmt.Sprint(v)}
	}
	if data, ok := value.([]byte); ok {
		value = string(data)
	}
	var id sqltype.ID
	err = id.Scan(value)
	switch text, isText := value.(string); {
	case isText && strings.TrimSpace(text) == "":
		return Value{}
	case err != nil, isText && text != id.String(): // in a text column, "007" is not 7
		return Value{Text: fmt.Sprint(value)}
	}
	return Value{ID: id}
}

// Scan implements [database/sql.Scanner]. It never fails.
func (v *Value) Scan(src any) error {
	*v = ValueOf(src)
	return nil
}

// An IDSet is a set of IDs in order.
type IDSet []sqltype.ID

// With returns the set with more IDs. It is quick if they rise, as a source's do.
func (s IDSet) With(ids ...sqltype.ID) IDSet {
	last := max(len(s)-1, 0)
	if s = append(s, ids...); !slices.IsSorted(s[last:]) {
		slices.Sort(s)
	}
	return s
}

// Has reports whether v is one of the IDs.
func (s IDSet) Has(v Value) bool {
	_, found := slices.BinarySearch(s, v.ID)
	return found
}
