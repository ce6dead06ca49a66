package model

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils"

	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

// sourceOf decides whether field is filled, and from the source of which name.
func (c *Config) sourceOf(field *schema.Field) (name string, fill bool, err error) {
	tag, t := Tag(field), field.IndirectFieldType
	word, name, _ := strings.Cut(tag, ":")
	name = strings.TrimSpace(name)
	switch {
	case tag == "":
		return "", field == field.Schema.PrioritizedPrimaryField && !IsForeignKey(field) && (WrapsID(t) || c.IntegerKeys && IsInteger(t)), nil
	case tag == "-":
		return "", false, nil
	case strings.EqualFold(tag, "fill"):
		return "", true, nil
	case !strings.EqualFold(strings.TrimSpace(word), "source") || name == "":
		return "", false, fmt.Errorf(`unknown tag firn:%q: write "fill", "source:name" or "-"`, tag)
	case c.Sources[name] == nil:
		return "", false, fmt.Errorf("no source is named %q (there are %q): add it with gormid.WithSource", name, slices.Sorted(maps.Keys(c.Sources))[1:])
	}
	return name, true, nil
}

// isNaturalKey reports whether GORM would store an integer key as it is, even if
// it is zero. Zero may then be a real key, or may ask for an ID.
func isNaturalKey(field *schema.Field) bool {
	setting, tagged := field.TagSettings["AUTOINCREMENT"]
	return tagged && !utils.CheckTruth(setting) && !WrapsID(field.IndirectFieldType)
}

// Tag returns the field's firn tag. A key also takes that of a struct that it is embedded in.
func Tag(field *schema.Field) string {
	tag, s := field.Tag.Get("firn"), field.Schema
	if field == s.PrioritizedPrimaryField {
		path := PathOf(field)
		for n := len(path) - 1; n > 0 && tag == ""; n-- {
			tag = s.ModelType.FieldByIndex(path[:n]).Tag.Get("firn")
		}
	}
	return strings.TrimSpace(tag)
}

// GuardsJSON reports whether field must not get an ID that JavaScript would round.
func (c *Config) GuardsJSON(field *schema.Field) bool {
	return !c.LargeNumbers && Tag(field) == "" && IsJSONNumber(field)
}

// IsJSONNumber reports whether encoding/json writes a field as a number.
func IsJSONNumber(field *schema.Field) bool {
	path := PathOf(field)
	for n := range path {
		if field.Schema.ModelType.FieldByIndex(path[:n+1]).Tag.Get("json") == "-" {
			return false
		}
	}
	return jsonnum.IsNumber(field.FieldType, field.Tag)
}

// IDPrefix returns "User" for a field named UserID or UserId, and "" for other names.
func IDPrefix(field *schema.Field) string {
	if strings.HasSuffix(field.Name, "ID") || strings.HasSuffix(field.Name, "Id") {
		return field.Name[:len(field.Name)-2]
	}
	return ""
}

// IsInteger reports whether t is an integer of any size or sign.
func IsInteger(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64 }

// IsID reports whether t is sqltype's ID, Base58ID or Of.
func IsID(t reflect.Type) bool {
	return t.Kind() == reflect.Int64 && t.PkgPath() == reflect.TypeFor[sqltype.ID]().PkgPath()
}

// WrapsID reports whether t is one of sqltype's IDs, or a struct that begins with one.
func WrapsID(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for i := range t.NumField() {
			if field := t.Field(i); field.Type.Size() > 0 {
				return WrapsID(field.Type)
			}
		}
	}
	return IsID(t)
}

// HoldsID reports whether a field is of one of Firn's types. A struct that begins
// with an ID may be a value of another kind, such as a JSON document.
func HoldsID(field *schema.Field) bool {
	typed, ok := reflect.New(field.IndirectFieldType).Interface().(schema.GormDataTypeInterface)
	return ok && WrapsID(field.IndirectFieldType) && typed.GormDataType() == sqltype.ID(0).GormDataType()
}

// maxOf returns the largest ID that fits in an integer of t's sign and the given size in bits.
func maxOf(t reflect.Type, size int) sqltype.ID {
	if reflect.Zero(t).CanInt() {
		size--
	}
	return math.MaxInt64 >> max(63-size, 0)
}

// Capacity returns the largest ID that fits in a field of type t, and in the column
// that its size tag declares. Outside its strict mode MySQL stores as much of a
// larger one as fits, with no error.
func Capacity(field *schema.Field, t reflect.Type) sqltype.ID {
	size, err := strconv.Atoi(field.TagSettings["SIZE"])
	if err != nil || size <= 0 || WrapsID(field.IndirectFieldType) {
		size = 64
	}
	switch {
	case IsInteger(t):
		return maxOf(t, min(t.Bits(), size))
	case t.Kind() == reflect.String && size < 19:
		return sqltype.ID(math.Pow10(size)) - 1
	}
	return math.MaxInt64
}

// PathOf undoes GORM's notation, in which a negative index is an embedded pointer.
func PathOf(field *schema.Field) []int {
	path := make([]int, len(field.StructField.Index))
	for i, index := range field.StructField.Index {
		path[i] = max(index, -index-1)
	}
	return path
}

// follow returns the value at path, behind any pointers. It is invalid if one of them is nil.
func follow(v reflect.Value, path []int) reflect.Value {
	for _, index := range path {
		if v = Deref(v.Field(index)); !v.IsValid() {
			break
		}
	}
	return v
}

// Deref returns the value behind any pointers. It is invalid if one of them is nil.
func Deref(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}
