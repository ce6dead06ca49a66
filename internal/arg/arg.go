// Package arg checks the arguments of Firn's constructors, so that none can panic
// and no name has two spellings.
package arg

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"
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

// MaxNameBytes is the width of the stores' name columns. MySQL can truncate a
// longer key without an error, which would merge two names.
const MaxNameBytes = 128

// Name returns s without the white space around it, or an error that calls it
// a kind. Two spellings of one name would issue the same IDs, so a newline from
// a config file must not make a second name, nor may an invisible character.
func Name(kind, s string) (string, error) {
	clean := strings.TrimSpace(s)
	switch {
	case clean == "":
		return "", fmt.Errorf("%s %.40q is empty", kind, s)
	case len(clean) > MaxNameBytes:
		return "", fmt.Errorf("%s %.40q… is %d bytes long; the limit is %d", kind, clean, len(clean), MaxNameBytes)
	case !utf8.ValidString(clean) || strings.ContainsFunc(clean, unprintable):
		return "", fmt.Errorf("%s %q has a character that is not printable", kind, clean)
	}
	return clean, nil
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }
