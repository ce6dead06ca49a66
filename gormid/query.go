package gormid

import (
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/sqltype"
)

// onQuery makes results in Firn's types come out as they do in an int64.
func (in *installation) onQuery(db *gorm.DB, next func(*gorm.DB)) {
	stmt := db.Statement
	dest := stmt.ReflectValue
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
		if in.onConditions(db, next); db.Error == nil && db.RowsAffected > 0 && elem.Kind() == reflect.Struct {
			in.clearUnmatched(db, elem)
		}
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

// clearUnmatched makes an embedded pointer nil again where an outer join found no
// row for it. GORM passes over a NULL for an int64, but for an ID it makes the struct.
func (in *installation) clearUnmatched(db *gorm.DB, elem reflect.Type) {
	s := db.Statement.Schema
	if s == nil {
		return
	}
	if s.ModelType != elem {
		dest := gorm.Statement{DB: db}
		if dest.Parse(db.Statement.Dest) != nil {
			return
		}
		s = dest.Schema
	}
	m := in.modelOf(db, s)
	if len(m.outerRows) == 0 {
		return
	}
	for _, row := range m.appendStructs(nil, db.Statement.ReflectValue) {
		for _, path := range m.outerRows {
			if field, err := row.FieldByIndexErr(path); err == nil && field.CanSet() && !field.IsNil() && field.Elem().IsZero() {
				field.SetZero()
			}
		}
	}
}

// outerRowsOf returns the paths of the embedded pointers that hold a row's key, the innermost first.
func outerRowsOf(s *schema.Schema) (paths [][]int) {
	for _, field := range s.Fields {
		if !isID(field.FieldType) || !field.PrimaryKey && field.Name != "ID" {
			continue
		}
		path := pathOf(field)
		for n := len(path) - 1; n > 0; n-- {
			if field.StructField.Index[n-1] < 0 {
				paths = append(paths, path[:n])
			}
		}
	}
	return paths
}
