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
	return t.Kind() == reflect.Int64 && t.PkgPath() == nullIDType.PkgPath() || t == nullIDType ||
		t.Kind() == reflect.Struct && t.NumField() == 1 && t.Field(0).Anonymous && isID(t.Field(0).Type)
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

// namedLikeID reports whether sf may hold IDs in plain integers, as gorm.Model's ID does.
func namedLikeID(sf reflect.StructField) bool {
	t := innermost(sf.Type)
	wide := slices.Contains([]reflect.Kind{reflect.Int, reflect.Int64, reflect.Uint, reflect.Uint64}, t.Kind())
	return wide && !isID(t) && strings.HasSuffix(strings.TrimSuffix(sf.Name, "s"), "ID")
}

func innermost(t reflect.Type) reflect.Type {
	for depth := 0; hasElem(t) && depth < maxDepth; depth++ {
		t = t.Elem()
	}
	return t
}

// mayHoldID reports whether the JSON for some value of t could need the codec.
func mayHoldID(t reflect.Type) bool { return reachesID(t, map[reflect.Type]bool{}) }

func reachesID(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch {
	case isID(t) || t.Kind() == reflect.Interface:
		return true
	case hasElem(t):
		return reachesID(t.Elem(), seen) || t.Kind() == reflect.Map && reachesID(t.Key(), seen)
	case t.Kind() == reflect.Struct:
		hasEncoder := encodingMethod(t) != "" // which can write any field
		for i := range t.NumField() {
			sf := t.Field(i)
			written := appears(sf) || hasEncoder
			if tagged(sf) || written && (namedLikeID(sf) || reachesID(sf.Type, seen)) {
				return true
			}
		}
	}
	return false
}
