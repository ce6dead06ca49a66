package entid

import (
	"database/sql/driver"
	"fmt"
	"reflect"

	"entgo.io/ent"

	"github.com/firnid/firn/sqltype"
)

// A Key is [sqltype.ID], [sqltype.Base58ID], or a struct that embeds one of
// them or a [sqltype.Of], and has no other field:
//
//	type UserID struct{ sqltype.ID }
//
// Ent finds a struct's field by the name of its column. If the two differ, give
// the field a tag such as `sql:"id"`; the generator says when that is needed.
type Key interface {
	comparable
	driver.Valuer
	fmt.Stringer
}

// Integer lists the types that a plain integer key can have.
type Integer interface{ int | int64 | uint64 }

// isKey reports whether t has the form that [Key] describes.
func isKey(t reflect.Type) bool {
	if t.Kind() == reflect.Struct && t.NumField() == 1 {
		field := t.Field(0)
		if !field.Anonymous || !field.IsExported() {
			return false
		}
		t = field.Type
	}
	return t.Kind() == reflect.Int64 && t.PkgPath() == reflect.TypeFor[sqltype.ID]().PkgPath()
}

func errNotAKey(t reflect.Type) error {
	return fmt.Errorf("%s cannot be a key: use sqltype.ID, sqltype.Base58ID, or a struct that embeds one of them or a sqltype.Of, and has no other field", t)
}

// getNumber returns the number in a Key or an Integer.
func getNumber(key reflect.Value) int64 {
	switch key.Kind() {
	case reflect.Struct:
		return key.Field(0).Int()
	case reflect.Uint64:
		return int64(key.Uint())
	default:
		return key.Int()
	}
}

// setNumber stores n in a Key or an Integer.
func setNumber(key reflect.Value, n int64) {
	switch key.Kind() {
	case reflect.Struct:
		key.Field(0).SetInt(n)
	case reflect.Uint64:
		key.SetUint(uint64(n))
	default:
		key.SetInt(n)
	}
}

// keyOf converts n to a Key or an Integer. No Go conversion covers both the
// integers and the structs.
func keyOf[K comparable](n int64) (key K) {
	setNumber(reflect.ValueOf(&key).Elem(), n)
	return key
}

// A keyAccess reads and writes the key of a generated mutation.
type keyAccess interface {
	isInteger() bool
	fits(m ent.Mutation) bool
	get(m ent.Mutation) (key int64, exists bool)
	set(m ent.Mutation, key int64)
}

// accessOf is the keyAccess for keys of type K.
type accessOf[K comparable] struct{}

type mutationOf[K comparable] interface {
	ID() (K, bool)
	SetID(K)
}

func (accessOf[K]) isInteger() bool { return !isKey(reflect.TypeFor[K]()) }

func (accessOf[K]) fits(m ent.Mutation) bool {
	_, ok := m.(mutationOf[K])
	return ok
}

func (accessOf[K]) get(m ent.Mutation) (int64, bool) {
	key, exists := m.(mutationOf[K]).ID()
	return getNumber(reflect.ValueOf(&key).Elem()), exists
}

func (accessOf[K]) set(m ent.Mutation, key int64) { m.(mutationOf[K]).SetID(keyOf[K](key)) }
