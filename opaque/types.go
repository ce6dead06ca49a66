package opaque

import (
	"reflect"
	"slices"
	"strings"

	"github.com/firnid/firn/sqltype"
)

var nullIDType = reflect.TypeFor[sqltype.NullID]()

// isID reports whether t is one of sqltype's, or a struct that only embeds one.
func isID(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() == 1 {
		sf := t.Field(0)
		return sf.Anonymous && (sf.IsExported() || embedsStruct(sf)) && isID(sf.Type) // or reflect could not set it
	}
	return t.Kind() == reflect.Int64 && t.PkgPath() == nullIDType.PkgPath() || t == nullIDType
}

// isNullable reports whether t, which isID, is or embeds a NullID.
func isNullable(t reflect.Type) bool {
	_, valid := idFields(reflect.Zero(t))
	return valid.IsValid()
}

// idFields returns the integer in a value whose type isID and, for a NullID,
// its Valid field.
func idFields(v reflect.Value) (id, valid reflect.Value) {
	for v.Kind() == reflect.Struct {
		if v.Type() == nullIDType {
			valid = v.Field(1)
		}
		v = v.Field(0)
	}
	return v, valid
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func hasElem(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.Pointer || k == reflect.Slice || k == reflect.Array || k == reflect.Map
}

// onlyIDs reports whether t is an ID, perhaps within pointers, slices and maps.
func onlyIDs(t reflect.Type) bool { return isID(innermost(t)) }

// isIDName reports whether name is like id, UserID, userId or tag_ids.
func isIDName(name string) bool {
	name = strings.TrimSuffix(name, "s")
	return name == "id" || strings.HasSuffix(name, "ID") || strings.HasSuffix(name, "Id") || strings.HasSuffix(name, "_id")
}

// holdsIntegers reports whether t is a 64-bit integer that is not one of sqltype's, or
// is like sql.NullInt64, perhaps within pointers, slices and maps.
func holdsIntegers(t reflect.Type) bool {
	if t = innermost(t); t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid" {
		t = t.Field(0).Type
	}
	return slices.Contains([]reflect.Kind{reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64}, t.Kind()) && !isID(t)
}

// hasIntegers is holdsIntegers for a value, which may be an interface or a list of them.
func hasIntegers(v reflect.Value) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() {
		return false
	}
	if list, ok := v.Interface().([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return item != nil && holdsIntegers(reflect.TypeOf(item)) })
	}
	return holdsIntegers(v.Type())
}

// namedLikeID reports whether t may hold IDs in plain integers, as "type UserID sqltype.ID" does.
func namedLikeID(t reflect.Type) bool { return isIDName(t.Name()) && holdsIntegers(t) }

// fieldNamedLikeID reports the same of a field, such as gorm.Model's ID.
func fieldNamedLikeID(sf reflect.StructField) bool {
	return (hasIDName(sf) || isIDName(innermost(sf.Type).Name())) && holdsIntegers(sf.Type)
}

func hasIDName(sf reflect.StructField) bool {
	jsonName, _, _ := strings.Cut(sf.Tag.Get("json"), ",")
	return isIDName(sf.Name) || isIDName(jsonName)
}

func innermost(t reflect.Type) reflect.Type {
	for depth := 0; hasElem(t) && depth < maxDepth; depth++ {
		t = t.Elem()
	}
	return t
}

// mayHoldID reports whether the JSON for some value of t could need the codec.
func mayHoldID(t reflect.Type) bool { return reachesID(t, false, map[visit]bool{}) }

type visit struct {
	t            reflect.Type
	belowEncoder bool
}

// reachesID looks at every field in or below a type with an encoding method, which can write any.
func reachesID(t reflect.Type, belowEncoder bool, seen map[visit]bool) bool {
	if seen[visit{t, belowEncoder}] {
		return false
	}
	seen[visit{t, belowEncoder}] = true
	if isID(t) || namedLikeID(t) || t.Kind() == reflect.Interface {
		return true
	}
	belowEncoder = belowEncoder || encodingMethod(t) != ""
	if hasElem(t) {
		return reachesID(t.Elem(), belowEncoder, seen) || t.Kind() == reflect.Map && reachesID(t.Key(), belowEncoder, seen)
	}
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		sf := t.Field(i)
		if tagged(sf) || (appears(sf) || belowEncoder) && (fieldNamedLikeID(sf) || reachesID(sf.Type, belowEncoder, seen)) {
			return true
		}
	}
	return false
}
