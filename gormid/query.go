package gormid

import (
	"reflect"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

// onQuery makes results in Firn's types come out as they do in an int64.
func (in *installation) onQuery(db *gorm.DB, next func(*gorm.DB)) {
	stmt := db.Statement
	dest := stmt.ReflectValue
	if stmt.Schema != nil && db.AddError(in.modelFor(db).checkAttrs(stmt)) != nil {
		return
	}
	if !dest.IsValid() {
		in.onConditions(db, next)
		return
	}
	switch elem := elemOf(dest.Type()); {
	case isID(dest.Type()) && dest.CanSet():
		// GORM reads one value only into the built-in types, and they get the last row's.
		list, original := reflect.New(reflect.SliceOf(dest.Type())), stmt.Dest
		stmt.Dest, stmt.ReflectValue = list.Interface(), list.Elem()
		in.onConditions(db, next)
		stmt.Dest, stmt.ReflectValue = original, dest
		if n := list.Elem().Len(); n > 0 && db.Error == nil {
			dest.Set(list.Elem().Index(n - 1))
		}
	case elem == reflect.TypeFor[sqltype.NullID]() && stmt.Schema != nil && stmt.Schema.ModelType == elem:
		// After Table, GORM has taken the NullID for the model.
		stmt.Schema = nil
		in.onConditions(db, next)
	default:
		if stmt.Schema != nil && stmt.Schema.ModelType != elem && elem.Kind() == reflect.Struct {
			if s, err := parse(db, elem); err == nil {
				in.modelOf(db, s) // for its accessors
			}
		}
		in.onConditions(db, next)
	}
}

// elemOf returns the type of one row of a destination.
func elemOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}
