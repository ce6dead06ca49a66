package sqltype

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
)

// Of is the key of a T. The compiler keeps an Of[User] from being used as an
// Of[Order], and everything else treats both as an [ID]:
//
//	type User struct{ ID sqltype.Of[User] }
//
// It is an integer to reflection, so GORM's conditions and validators take it
// for a value, where they take a struct that embeds ID for a row. Convert with
// Of[User](id) and [Of.ID]. Each other method is that of ID.
//
// # Prefixes
//
// If T has a method IDPrefix() string, the key's text is that prefix, an underscore
// and 11 characters of Base58, such as ord_5y1m1WcGsCW. JSON, parameters, GraphQL
// and slog have that form, and any other is an error that wraps [ErrInvalid]. SQL,
// BSON, MessagePack and [Of.String] still have the number.
//
// IDPrefix is called on a zero T, and its result is kept. It must be 1 to 63 of
// a-z, 0-9 and _, with a letter first and no _ last. Otherwise every method that
// reads or writes the text, and can fail, returns an error that says so.
type Of[T any] int64

// ParseOf reads what [Of.Text] returns, ignoring white space around it. Other
// text, and empty text, is an error that wraps [ErrInvalid].
func ParseOf[T any](s string) (Of[T], error) {
	if p := prefixOf[T](); p != nil {
		id, err := p.parse([]byte(s))
		return Of[T](id), err
	}
	id, err := Parse(s)
	return Of[T](id), err
}

// ID returns the key without its type.
func (id Of[T]) ID() ID { return ID(id) }

// String returns the key in decimal, as the database shows it. A prefix here would
// be unsafe: GORM runs a string that is not a number as raw SQL.
func (id Of[T]) String() string { return ID(id).String() }

// Text returns the key as JSON has it, with T's prefix if there is one. Use it, not
// String, to build a URL.
func (id Of[T]) Text() string {
	text, _ := id.MarshalText() // A bad prefix still gives text.
	return string(text)
}

// AppendText appends [Of.Text] to b. It fails only for a bad prefix.
func (id Of[T]) AppendText(b []byte) ([]byte, error) {
	if p := prefixOf[T](); p != nil {
		return p.append(b, ID(id)), p.err
	}
	return ID(id).AppendText(b)
}

// MarshalText returns [Of.Text]. It fails only for a bad prefix.
func (id Of[T]) MarshalText() ([]byte, error) { return id.AppendText(make([]byte, 0, maxDecimal)) }

// UnmarshalText is like [ParseOf], except that blank text is the zero key.
func (id *Of[T]) UnmarshalText(text []byte) error { return id.read(prefixOf[T](), text) }

// UnmarshalJSON is [ID.UnmarshalJSON], with the text that UnmarshalText reads.
func (id *Of[T]) UnmarshalJSON(data []byte) error {
	p := prefixOf[T]()
	if p == nil || isNull(data) {
		return (*ID)(id).UnmarshalJSON(data)
	}
	return id.read(p, unquote(data))
}

func (id *Of[T]) read(p *prefix, text []byte) error {
	if p == nil || blank(text) {
		return (*ID)(id).UnmarshalText(text)
	}
	return (*ID)(id).set(p.parse(text))
}

// MarshalBinary is MarshalText.
func (id Of[T]) MarshalBinary() ([]byte, error) { return id.MarshalText() }

// UnmarshalBinary is UnmarshalText.
func (id *Of[T]) UnmarshalBinary(data []byte) error { return id.UnmarshalText(data) }

// MarshalGQL writes [Of.Text] as a GraphQL string, for gqlgen.
func (id Of[T]) MarshalGQL(w io.Writer) {
	data, _ := json.Marshal(id.Text()) // A bad prefix may need escapes.
	_, _ = w.Write(data)
}

// UnmarshalGQL is [ID.UnmarshalGQL], but a key with a prefix refuses numbers.
func (id *Of[T]) UnmarshalGQL(v any) error {
	if text, ok := v.(string); ok {
		return id.UnmarshalParam(text)
	}
	if p := prefixOf[T](); p != nil && v != nil && !isKey(v) {
		return cmp.Or(p.err, fmt.Errorf("%w: got a %T, want a string of %s", ErrInvalid, v, p.form()))
	}
	return (*ID)(id).UnmarshalGQL(v)
}

// Value is [ID.Value].
func (id Of[T]) Value() (driver.Value, error) { return ID(id).Value() }

// Scan is [ID.Scan].
func (id *Of[T]) Scan(src any) error { return (*ID)(id).Scan(src) }

// GormDataType is [ID.GormDataType].
func (id Of[T]) GormDataType() string { return ID(id).GormDataType() }

// Base58 is [ID.Base58].
func (id Of[T]) Base58() string { return ID(id).Base58() }

// MarshalBSONValue is [ID.MarshalBSONValue].
func (id Of[T]) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	return ID(id).MarshalBSONValue()
}

// UnmarshalBSONValue is [ID.UnmarshalBSONValue].
func (id *Of[T]) UnmarshalBSONValue(bsonType byte, data []byte) error {
	return (*ID)(id).UnmarshalBSONValue(bsonType, data)
}

// MarshalMsgpack is [ID.MarshalMsgpack]. It has no prefix, which SQL could not read.
func (id Of[T]) MarshalMsgpack() ([]byte, error) { return ID(id).MarshalMsgpack() }

// UnmarshalMsgpack is [ID.UnmarshalMsgpack].
func (id *Of[T]) UnmarshalMsgpack(data []byte) error { return (*ID)(id).UnmarshalMsgpack(data) }

// UnmarshalParam is UnmarshalText for gin and echo.
func (id *Of[T]) UnmarshalParam(param string) error { return id.UnmarshalText([]byte(param)) }

// Bind is UnmarshalText for oapi-codegen.
func (id *Of[T]) Bind(param string) error { return id.UnmarshalParam(param) }

// Receiver makes huma read a parameter with UnmarshalText.
func (id *Of[T]) Receiver() reflect.Value { return textReceiver(id) }

// ValidatorValue is [ID.ValidatorValue].
func (id Of[T]) ValidatorValue() any { return ID(id).ValidatorValue() }
