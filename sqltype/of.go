package sqltype

import (
	"database/sql/driver"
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
type Of[T any] int64

// ID returns the key without its type.
func (id Of[T]) ID() ID { return ID(id) }

// String is [ID.String].
func (id Of[T]) String() string { return ID(id).String() }

// AppendText is [ID.AppendText].
func (id Of[T]) AppendText(b []byte) ([]byte, error) { return ID(id).AppendText(b) }

// MarshalText is [ID.MarshalText].
func (id Of[T]) MarshalText() ([]byte, error) { return ID(id).MarshalText() }

// UnmarshalText is [ID.UnmarshalText].
func (id *Of[T]) UnmarshalText(text []byte) error { return (*ID)(id).UnmarshalText(text) }

// UnmarshalJSON is [ID.UnmarshalJSON].
func (id *Of[T]) UnmarshalJSON(data []byte) error { return (*ID)(id).UnmarshalJSON(data) }

// MarshalBinary is [ID.MarshalBinary].
func (id Of[T]) MarshalBinary() ([]byte, error) { return ID(id).MarshalBinary() }

// UnmarshalBinary is [ID.UnmarshalBinary].
func (id *Of[T]) UnmarshalBinary(data []byte) error { return (*ID)(id).UnmarshalBinary(data) }

// MarshalGQL is [ID.MarshalGQL].
func (id Of[T]) MarshalGQL(w io.Writer) { ID(id).MarshalGQL(w) }

// UnmarshalGQL is [ID.UnmarshalGQL].
func (id *Of[T]) UnmarshalGQL(v any) error { return (*ID)(id).UnmarshalGQL(v) }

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

// MarshalMsgpack is [ID.MarshalMsgpack].
func (id Of[T]) MarshalMsgpack() ([]byte, error) { return ID(id).MarshalMsgpack() }

// UnmarshalMsgpack is [ID.UnmarshalMsgpack].
func (id *Of[T]) UnmarshalMsgpack(data []byte) error { return (*ID)(id).UnmarshalMsgpack(data) }

// UnmarshalParam is [ID.UnmarshalParam].
func (id *Of[T]) UnmarshalParam(param string) error { return (*ID)(id).UnmarshalParam(param) }

// Bind is [ID.Bind].
func (id *Of[T]) Bind(param string) error { return (*ID)(id).Bind(param) }

// Receiver is [ID.Receiver].
func (id *Of[T]) Receiver() reflect.Value { return (*ID)(id).Receiver() }

// ValidatorValue is [ID.ValidatorValue].
func (id Of[T]) ValidatorValue() any { return ID(id).ValidatorValue() }
