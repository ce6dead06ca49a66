// Package scan makes what GORM reads into Firn's types come out as it does in an int64.
package scan

import (
	"database/sql"
	"reflect"

	"gorm.io/gorm"

	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// Query runs gormQuery, and corrects what it leaves in the destination. The model m may be nil.
func Query(db *gorm.DB, models *model.Registry, m *model.Info, gormQuery func(*gorm.DB)) {
	stmt, dest := db.Statement, db.Statement.ReflectValue
	if !dest.IsValid() {
		gormQuery(db)
		return
	}
	elem := dest.Type() // of one row
	for elem.Kind() == reflect.Slice || elem.Kind() == reflect.Array || elem.Kind() == reflect.Pointer {
		elem = elem.Elem()
	}
	switch {
	case model.IsID(dest.Type()) && dest.CanSet():
		// GORM reads one value only into the built-in types, and they get the last row's.
		list, original := reflect.New(reflect.SliceOf(dest.Type())), stmt.Dest
		stmt.Dest, stmt.ReflectValue = list.Interface(), list.Elem()
		gormQuery(db)
		stmt.Dest, stmt.ReflectValue = original, dest
		if n := list.Elem().Len(); n > 0 && db.Error == nil {
			dest.Set(list.Elem().Index(n - 1))
		}
	case stmt.Schema == nil:
		gormQuery(db)
	case elem == reflect.TypeFor[sqltype.NullID]() && stmt.Schema.ModelType == elem:
		stmt.Schema = nil // after Table, GORM has taken the NullID for the model
		gormQuery(db)
	case elem.Kind() != reflect.Struct:
		gormQuery(db)
		restoreTypes(m, model.Maps(stmt))
	default:
		if elem != m.ModelType {
			if s, err := model.Parse(db, elem); err == nil {
				m = models.Of(db, s)
			}
		}
		if dest.Type() == m.ModelType && dest.CanSet() && !dest.IsZero() {
			reload(db, m, dest, gormQuery)
		} else {
			gormQuery(db)
			dropEmptyStructs(m, dest)
		}
	}
}

// restoreTypes gives the IDs in maps the types of their fields. GORM leaves
// them as int64, which is a number in JSON.
func restoreTypes(m *model.Info, rows []map[string]any) {
	for _, field := range m.IDFields {
		for _, row := range rows {
			for _, name := range [...]string{field.DBName, field.Name} {
				if n, ok := row[name].(int64); ok {
					if typed, ok := reflect.New(field.IndirectFieldType).Interface().(sql.Scanner); ok && typed.Scan(n) == nil {
						row[name] = reflect.ValueOf(typed).Elem().Interface()
					}
				}
			}
		}
	}
}

// reload reads into a struct that may hold values, so that NULL clears an ID. For
// a *ID or a NullID, GORM keeps the old value, which the next Save would store again.
func reload(db *gorm.DB, m *model.Info, row reflect.Value, gormQuery func(*gorm.DB)) {
	stmt := db.Statement
	_, selects := stmt.Clauses["SELECT"]
	for _, field := range m.IDFields {
		if model.IsID(field.FieldType) || field.PrimaryKey || !field.Readable || field.IgnoreMigration || selects || stmt.SQL.Len() > 0 {
			continue
		}
		if old, zero := field.ValueOf(stmt.Context, row); !zero && model.SelectionOf(stmt, false, false).Includes(field.DBName) {
			value := field.ReflectValueOf(stmt.Context, row)
			value.SetZero()
			defer func() {
				if db.Error != nil || db.RowsAffected == 0 {
					value.Set(reflect.ValueOf(old))
				}
			}()
		}
	}
	gormQuery(db)
}

// dropEmptyStructs undoes the struct that GORM makes behind an embedded pointer for
// a key that is NULL, as it is where an outer join found no row.
func dropEmptyStructs(m *model.Info, dest reflect.Value) {
	for _, field := range m.IDFields {
		if path := field.StructField.Index; len(path) > 1 && path[len(path)-2] < 0 && field.Name == "ID" {
			for _, row := range m.AppendStructs(nil, dest) {
				if v, err := row.FieldByIndexErr(model.PathOf(field)[:len(path)-1]); err == nil && v.CanSet() && !v.IsNil() && v.Elem().IsZero() {
					v.SetZero()
				}
			}
		}
	}
}

// Update runs gormUpdate, and clears the IDs that it sets to a nil pointer, which GORM leaves in the model.
func Update(db *gorm.DB, m *model.Info, gormUpdate func(*gorm.DB)) {
	stmt := db.Statement
	if gormUpdate(db); m == nil || db.Error != nil {
		return
	}
	for _, field := range m.IDFields {
		var value any
		if changes := model.Maps(stmt); len(changes) == 1 {
			if value = changes[0][field.DBName]; value == nil {
				value = changes[0][field.Name]
			}
		} else if changes := m.AppendStructs(nil, reflect.ValueOf(stmt.Dest)); len(changes) == 1 && len(stmt.Selects) > 0 {
			value, _ = field.ValueOf(stmt.Context, changes[0])
		}
		if value == nil || model.Deref(reflect.ValueOf(value)).IsValid() {
			continue
		}
		for _, row := range m.AppendStructs(nil, stmt.ReflectValue) {
			if _, zero := field.ValueOf(stmt.Context, row); !zero && row.CanSet() && model.SelectionOf(stmt, false, true).Includes(field.DBName) {
				field.ReflectValueOf(stmt.Context, row).SetZero()
			}
		}
	}
}
