package sqltype

import (
	"encoding"
	"reflect"
)

// These methods are for the libraries that bind and validate HTTP requests.
// Without them, a library would go by an ID's kind: an integer or a struct.

// UnmarshalParam is UnmarshalText for gin and echo.
func (id *ID) UnmarshalParam(param string) error { return id.UnmarshalText([]byte(param)) }

// UnmarshalParam is UnmarshalText for gin and echo.
func (id *Base58ID) UnmarshalParam(param string) error { return id.UnmarshalText([]byte(param)) }

// UnmarshalParam is UnmarshalText for gin and echo.
func (n *NullID) UnmarshalParam(param string) error { return n.UnmarshalText([]byte(param)) }

// Bind is UnmarshalText for oapi-codegen.
func (id *ID) Bind(param string) error { return id.UnmarshalParam(param) }

// Bind is UnmarshalText for oapi-codegen.
func (id *Base58ID) Bind(param string) error { return id.UnmarshalParam(param) }

// Bind is UnmarshalText for oapi-codegen.
func (n *NullID) Bind(param string) error { return n.UnmarshalParam(param) }

// Receiver makes huma read a parameter with UnmarshalText.
func (id *ID) Receiver() reflect.Value { return textReceiver(id) }

// Receiver makes huma read a parameter with UnmarshalText.
func (id *Base58ID) Receiver() reflect.Value { return textReceiver(id) }

// textReceiver hides u in a struct, as huma parses an integer type by itself.
func textReceiver(u encoding.TextUnmarshaler) reflect.Value {
	return reflect.ValueOf(&struct{ encoding.TextUnmarshaler }{u}).Elem()
}

// ValidatorValue returns the ID as an int64, so that go-playground/validator
// checks a struct that embeds an ID as it checks an integer.
func (id ID) ValidatorValue() any { return int64(id) }

// ValidatorValue is [ID.ValidatorValue].
func (id Base58ID) ValidatorValue() any { return int64(id) }

// ValidatorValue returns an *int64, which is nil if the ID is absent, for
// go-playground/validator.
func (n NullID) ValidatorValue() any { return (*int64)(n.Ptr()) }
