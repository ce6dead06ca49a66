package gormid

import (
	"math"
	"reflect"
	"strconv"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

func isInteger(t reflect.Type) bool { return t.Kind() >= reflect.Int && t.Kind() <= reflect.Uint64 }

// isID reports whether t is sqltype's ID, Base58ID or Of.
func isID(t reflect.Type) bool {
	return t.Kind() == reflect.Int64 && t.PkgPath() == reflect.TypeFor[sqltype.ID]().PkgPath()
}

// wrapsID reports whether t is one of sqltype's IDs, or a struct that begins with one.
func wrapsID(t reflect.Type) bool {
	if t.Kind() == reflect.Struct {
		for i := range t.NumField() {
			if field := t.Field(i); field.Type.Size() > 0 {
				return wrapsID(field.Type)
			}
		}
	}
	return isID(t)
}

// maxOf returns the largest ID that fits in an integer of t's sign and the given size in bits.
func maxOf(t reflect.Type, size int) sqltype.ID {
	if reflect.Zero(t).CanInt() {
		size--
	}
	return math.MaxInt64 >> max(63-size, 0)
}

// capacity returns the largest ID that fits in a field of type t, and in the column
// that its size tag declares. Outside its strict mode MySQL stores as much of a
// larger one as fits, with no error.
func capacity(field *schema.Field, t reflect.Type) sqltype.ID {
	size, err := strconv.Atoi(field.TagSettings["SIZE"])
	if err != nil || size <= 0 || wrapsID(field.IndirectFieldType) {
		size = 64
	}
	switch {
	case isInteger(t):
		return maxOf(t, min(t.Bits(), size))
	case t.Kind() == reflect.String && size < 19:
		return sqltype.ID(math.Pow10(size)) - 1
	}
	return math.MaxInt64
}

// isText reports whether a column's type, as a tag or the database names it, holds text.
func isText(sqlType string) bool {
	sqlType = strings.ToLower(sqlType)
	return strings.Contains(sqlType, "char") || strings.Contains(sqlType, "text") || sqlType == string(schema.String)
}

// guardsJSON reports whether field must not get an ID that JavaScript would round.
func (p *Plugin) guardsJSON(field *schema.Field) bool {
	return !p.largeNumbers && tagOf(field) == "" && isJSONNumber(field)
}

// isJSONNumber reports whether encoding/json writes an integer field as a number.
func isJSONNumber(field *schema.Field) bool {
	path := pathOf(field)
	for n := range path {
		if field.Schema.ModelType.FieldByIndex(path[:n+1]).Tag.Get("json") == "-" {
			return false
		}
	}
	return jsonnum.IsNumber(field.FieldType, field.Tag)
}
