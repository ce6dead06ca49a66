package sqltype

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// unwrap returns the SQL value of a struct such as a NullID, and any other src as
// it is. No driver passes such a struct to Scan, but jinzhu/copier does, and
// it ignores an error.
func unwrap(src any) any {
	if valuer, ok := src.(driver.Valuer); ok && reflect.TypeOf(src).Kind() == reflect.Struct {
		if value, err := valuer.Value(); err == nil {
			return value
		}
	}
	return src
}

// isKey reports whether a GraphQL value is a key that entgql has already read, and
// passes to UnmarshalGQL again. No client can send one.
func isKey(v any) bool {
	_, ok := v.(driver.Valuer)
	return ok
}

// fromNumber converts a number from a driver or from GraphQL, if it is exact.
func fromNumber(v any) (ID, error) {
	switch v := v.(type) {
	case int64:
		return fromInt(v)
	case float64:
		return fromFloat(v, 53)
	case float32:
		return fromFloat(float64(v), 24)
	case json.Number:
		return Parse(string(v))
	}
	// The other integer types, ID among them. Ent passes pointers to them too.
	switch n := reflect.Indirect(reflect.ValueOf(v)); {
	case n.CanInt():
		return fromInt(n.Int())
	case n.CanUint() && n.Uint() <= math.MaxInt64:
		return ID(n.Uint()), nil
	case n.CanUint():
		return 0, invalid(strconv.AppendUint(nil, n.Uint(), 10), overflows)
	}
	return 0, fmt.Errorf("%w: got a %T, want a string or an integer", ErrInvalid, v)
}

func fromInt(n int64) (ID, error) {
	if ID(n) == Unset {
		return 0, invalid(appendDecimal(nil, Unset), isReserved)
	}
	return ID(n), nil
}

// fromFloat refuses 2^precision itself, since the integer above rounds to it.
func fromFloat(f float64, precision int) (ID, error) {
	var cause string
	switch {
	case f != math.Trunc(f):
		cause = "is not a whole number"
	case math.Abs(f) >= math.Ldexp(1, precision):
		cause = fmt.Sprintf("is a float, exact only below 2^%d: %s", precision, wasRounded)
	default:
		return ID(f), nil
	}
	return 0, invalid(strconv.AppendFloat(nil, f, 'g', -1, 64), cause)
}
