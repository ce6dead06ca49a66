// Package arg checks the arguments of Firn's constructors, so that none can panic.
package arg

import (
	"errors"
	"reflect"
)

// IsNil reports whether v is nil, or a nil pointer, map or function inside an
// interface, which is what a failed Open leaves in a variable of a concrete type.
func IsNil(v any) bool {
	switch value := reflect.ValueOf(v); value.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Func:
		return value.IsNil()
	default:
		return v == nil
	}
}

// NotNil returns an error that says "what is nil" if [IsNil] reports v.
func NotNil(what string, v any) error {
	if IsNil(v) {
		return errors.New(what + " is nil")
	}
	return nil
}

// Apply applies the options to config in order, and stops at one that is nil or fails.
func Apply[C any, Option ~func(*C) error](config *C, opts []Option) error {
	for _, opt := range opts {
		if opt == nil {
			return errors.New("an Option is nil")
		}
		if err := opt(config); err != nil {
			return err
		}
	}
	return nil
}
