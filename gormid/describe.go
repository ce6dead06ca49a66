package gormid

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/internal/arg"
)

// A model is what the plugin needs to know of one struct type. It never changes.
type model struct {
	*schema.Schema
	key       *column   // the primary key, if the plugin fills it or must keep it from being zero
	filled    []*column // with the key first, if it is one of them
	relations []relation
	lookup    lookup.Table
	idColumns map[string]check // by column name
	err       error            // fails a Create
	textErr   error            // fails every statement
	warned    sync.Once
}

// A modelKey names a model. The same struct may be stored in a table that
// WithoutTables names, and in one that it does not.
type modelKey struct {
	*schema.Schema
	excluded bool
}

// modelOf returns the model of a schema in its own table.
func (in *installation) modelOf(db *gorm.DB, s *schema.Schema) *model {
	return in.modelIn(db, s, s.Table)
}

// modelIn describes a schema, once.
func (in *installation) modelIn(db *gorm.DB, s *schema.Schema, table string) *model {
	key := modelKey{s, len(in.excluded) > 0 && in.excluded[bareName(table)]}
	if m, ok := in.models.Load(key); ok {
		return m.(*model)
	}
	finished, err := parse(db, s.ModelType)
	if err != nil {
		return &model{Schema: s, err: err}
	}
	if in.accessors != nil {
		in.accessors.fixNulls(db, s)
	}
	m, _ := in.models.LoadOrStore(modelKey{finished, key.excluded}, in.describe(db, finished, key.excluded))
	in.models.Store(key, m)
	return m.(*model)
}

// parse returns a struct's schema, and waits for it if another goroutine is
// building it. One that is reached through a relation may be unfinished.
func parse(db *gorm.DB, t reflect.Type) (*schema.Schema, error) {
	stmt := gorm.Statement{DB: db}
	err := stmt.Parse(reflect.New(t).Interface())
	return stmt.Schema, err
}

// modelOfValue returns the model of a value that the user passed as one.
func (in *installation) modelOfValue(db *gorm.DB, value any) (*model, error) {
	if arg.IsNil(value) {
		return nil, fmt.Errorf("gormid: a model is nil: pass one such as &User{}: %w", gorm.ErrModelValueRequired)
	}
	stmt := gorm.Statement{DB: db}
	if err := stmt.Parse(value); err != nil {
		return nil, fmt.Errorf("gormid: read the model %T: %w", value, err)
	}
	return in.modelOf(db, stmt.Schema), nil
}

// modelFor returns a statement's model, or else the one that its table is known by, or nil.
func (in *installation) modelFor(db *gorm.DB) *model {
	if s := db.Statement.Schema; s != nil {
		return in.modelIn(db, s, tableOf(db.Statement))
	}
	return in.knownModel(tableOf(db.Statement))
}

// knownModel returns the model that a table was migrated or named with, or nil.
func (in *installation) knownModel(table string) *model {
	m, _ := in.tables.Load(bareName(table))
	known, _ := m.(*model)
	return known
}

// missingKey returns a table's filled key if m has no field for it, or else nil.
func (in *installation) missingKey(m *model, table string) *column {
	if known := in.knownModel(table); known != nil && known.fillsKey() && m.FieldsByDBName[known.key.DBName] == nil {
		return known.key
	}
	return nil
}

// remember makes a table known by its model.
func (in *installation) remember(db *gorm.DB, table string, m *model) {
	if m.PrioritizedPrimaryField != nil { // a model without a key may describe only a part of its table
		in.tables.Store(bareName(table), m)
	} else {
		in.tables.LoadOrStore(bareName(table), m)
	}
	if key := m.structKey(); key != nil {
		in.accessors.keepZeroKeys(db, key)
	}
}

func tableOf(stmt *gorm.Statement) string {
	if stmt.Table == "" && stmt.TableExpr != nil { // a quoted name
		return stmt.TableExpr.SQL
	}
	return stmt.Table
}

// bareName returns a table's name without its schema, quotes or spaces.
func bareName(table string) string {
	return strings.Trim(table[strings.LastIndexByte(table, '.')+1:], "`\" \t\r\n")
}

func (in *installation) describe(db *gorm.DB, s *schema.Schema, excluded bool) *model {
	m := &model{Schema: s, relations: relationsOf(s)}
	if !m.isJoinTable() {
		m.err = in.addColumns(m, excluded)
	}
	if len(m.filled) > 0 {
		m.lookup = lookup.Table{Schema: s, Uniques: lookup.UniquesOf(s), FillsKey: m.fillsKey()}
		for _, col := range m.filled {
			m.lookup.Filled = append(m.lookup.Filled, col.DBName)
		}
	}
	m.idColumns = idColumnsOf(m)
	if db.Name() == "mysql" {
		m.textErr = m.refuseTextColumns()
	}
	return m
}

func (in *installation) addColumns(m *model, excluded bool) error {
	for _, name := range m.DBNames {
		field := m.FieldsByDBName[name]
		source, fill, err := in.sourceOf(field)
		fill = fill && !excluded
		if err == nil && (fill || field == m.PrioritizedPrimaryField && wrapsID(field.IndirectFieldType) && !field.HasDefaultValue) {
			err = m.add(field, source, fill, in.guardsJSON(field))
		}
		if err != nil {
			return fmt.Errorf("gormid: %s.%s: %w", m.Name, field.Name, err)
		}
	}
	return nil
}

func (m *model) add(field *schema.Field, source string, fill, guardJSON bool) error {
	col, err := newColumn(field)
	if err != nil {
		return err
	}
	col.source, col.guardJSON = source, guardJSON
	at := len(m.filled)
	if field.PrimaryKey && (m.key == nil || fill && !m.fillsKey()) {
		m.key, at = col, 0
	}
	if fill {
		m.filled = slices.Insert(m.filled, at, col)
	}
	return nil
}

// isJoinTable reports whether GORM made the model, with fields that copy the types and tags of the keys they refer to.
func (m *model) isJoinTable() bool { return m.Name != m.ModelType.Name() }

func (m *model) hasColumns() bool { return m.key != nil || len(m.filled) > 0 }

// fillsKey reports whether the rows' identity comes from the plugin.
func (m *model) fillsKey() bool { return len(m.filled) > 0 && m.filled[0] == m.key }

// readsFilled reports whether GORM may read every filled column.
func (m *model) readsFilled() bool {
	return !slices.ContainsFunc(m.filled, func(col *column) bool { return !col.Readable })
}

// column returns nil unless the plugin fills the column of that name.
func (m *model) column(name string) *column {
	if at := slices.IndexFunc(m.filled, func(col *column) bool { return col.DBName == name }); at >= 0 {
		return m.filled[at]
	}
	return nil
}
