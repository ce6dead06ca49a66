package lookup

import (
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/firnid/firn/sqltype"
)

// A Key is the value of a filled column. It is an ID, or else the text of
// another value, such as a UUID from before Firn. The zero Key is no value.
type Key struct {
	ID   sqltype.ID
	Text string
}

// KeyOf reads a value as a driver would. NULL and blank text are the zero Key.
func KeyOf(v any) Key {
	if n := reflect.ValueOf(v); n.CanInt() {
		return Key{ID: sqltype.ID(n.Int())}
	} else if n.CanUint() && n.Uint() <= math.MaxInt64 {
		return Key{ID: sqltype.ID(n.Uint())}
	}
	value, err := driver.DefaultParameterConverter.ConvertValue(v)
	if err != nil {
		return Key{Text: fmt.Sprint(v)}
	}
	if data, ok := value.([]byte); ok {
		value = string(data)
	}
	var id sqltype.ID
	err = id.Scan(value)
	switch text, isText := value.(string); {
	case isText && strings.TrimSpace(text) == "":
		return Key{}
	case err != nil, isText && text != id.String(): // in a text column, "007" is not 7
		return Key{Text: fmt.Sprint(value)}
	}
	return Key{ID: id}
}

// Scan implements [database/sql.Scanner]. It never fails.
func (k *Key) Scan(src any) error {
	*k = KeyOf(src)
	return nil
}
