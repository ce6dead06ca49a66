package gormid

import (
	"database/sql"
	"fmt"
	"reflect"
	"strconv"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

// A column reads and writes one field's ID in a row, which is a struct or a
// map[string]any. GORM's own accessors allocate, and truncate in silence.
type column struct {
	*schema.Field
	source    string
	path      []int      // from the row to the field
	inner     []int      // from a typed key to its integer
	scans     bool       // the integer can be reached only through Scan and Value
	max       sqltype.ID // the largest ID that fits
	guardJSON bool       // see [Plugin.guardsJSON]
}

func newColumn(field *schema.Field) (*column, error) {
	col := &column{Field: field, path: pathOf(field)}
	t := field.IndirectFieldType
	for t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).IsExported() {
		col.inner, t = append(col.inner, 0), t.Field(0).Type
	}
	if t.Kind() == reflect.Struct && (wrapsID(t) || t == reflect.TypeFor[sql.NullInt64]()) {
		_, col.scans = reflect.New(field.IndirectFieldType).Interface().(sql.Scanner)
	}
	if !isInteger(t) && t.Kind() != reflect.String && !col.scans {
		return nil, fmt.Errorf("a %s cannot hold an ID: make the field a sqltype.ID", field.FieldType)
	}
	col.max = capacity(field, t)
	return col, nil
}

// checkIDs refuses IDs that the column, or its readers, would spoil.
func (c *column) checkIDs(ids []sqltype.ID) error {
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

// renewable reports whether a column that is omitted or read-only gets a new ID, as an
// auto-increment key gets the next number. It does not if a tag names the database's default.
func (c *column) renewable() bool {
	return c.PrimaryKey && (c.DefaultValue == "" || c.DefaultValueInterface != nil)
}

// copiesTo reports whether GORM can give each of the column's IDs to a foreign key. It
// converts as Go does, cutting off high bits and making one rune of a named integer.
func (c *column) copiesTo(foreign *schema.Field) bool {
	switch t := foreign.IndirectFieldType; {
	case t.Kind() == reflect.String:
		return !isInteger(c.IndirectFieldType) || c.IndirectFieldType.PkgPath() == ""
	case isInteger(t):
		return maxOf(t, t.Bits()) >= c.max
	}
	return true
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

func (c *column) get(row reflect.Value) lookup.Key {
	if row.Kind() == reflect.Map {
		m := row.Interface().(map[string]any)
		return lookup.KeyOf(m[c.nameIn(m)])
	}
	v := follow(row, c.path)
	if v.IsValid() && !c.scans {
		v = follow(v, c.inner)
	}
	switch {
	case !v.IsValid():
		return lookup.Key{}
	case v.CanInt():
		return lookup.Key{ID: sqltype.ID(v.Int())}
	case v.CanUint() && int64(v.Uint()) >= 0:
		return lookup.Key{ID: sqltype.ID(v.Uint())}
	}
	return lookup.KeyOf(v.Interface())
}

func (c *column) isZero(row reflect.Value) bool { return c.get(row) == lookup.Key{} }

func (c *column) countZeros(rows []reflect.Value) (n int) {
	for _, row := range rows {
		if c.isZero(row) {
			n++
		}
	}
	return n
}

// set puts key in a struct. A pointer field gets a new pointer, since rows may share the old one.
func (c *column) set(row reflect.Value, key lookup.Key) {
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
	if key == (lookup.Key{}) {
		v.SetZero()
		return
	}
	for ; v.Kind() == reflect.Pointer; v = v.Elem() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	c.store(v, key)
}

// setInMap gives key the field's type. If asInt64, a plain integer becomes an int64 instead.
func (c *column) setInMap(m map[string]any, key lookup.Key, asInt64 bool) {
	name, t := c.nameIn(m), c.IndirectFieldType
	switch {
	case key == lookup.Key{}:
		delete(m, name)
	case key.Text != "":
		m[name] = key.Text
	case asInt64 && isInteger(t) && !isID(t):
		m[name] = int64(key.ID)
	default:
		m[name] = c.valueOf(key)
	}
}

// valueOf returns key as a value of the field's type.
func (c *column) valueOf(key lookup.Key) any {
	v := reflect.New(c.IndirectFieldType).Elem()
	c.store(v, key)
	return v.Interface()
}

func (c *column) store(v reflect.Value, key lookup.Key) {
	if c.scans {
		_ = v.Addr().Interface().(sql.Scanner).Scan(int64(key.ID)) // an ID's Scan takes any int64
		return
	}
	switch v = follow(v, c.inner); {
	case v.CanInt():
		v.SetInt(int64(key.ID))
	case v.CanUint() && key.Text == "":
		v.SetUint(uint64(key.ID))
	case v.CanUint(): // an old key that is too large for an ID
		n, _ := strconv.ParseUint(key.Text, 10, 64)
		v.SetUint(n)
	case key.Text == "":
		v.SetString(key.ID.String())
	default:
		v.SetString(key.Text)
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
