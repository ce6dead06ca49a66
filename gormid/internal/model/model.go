// Package model knows which fields of a GORM model hold IDs and which of them are
// filled, and reads and writes them in a row. A row is a struct or a map[string]any.
package model

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// An Info is what the plugin needs to know of one struct type. It never changes.
type Info struct {
	*schema.Schema
	Key          *Column         // the primary key, if the plugin fills it or must keep it from being zero
	Filled       []*Column       // with the key first, if it is one of them
	IDFields     []*schema.Field // those of Firn's types
	NumberFields []*schema.Field // and the filled integers
	Relations    []Relation
	Uniques      []Unique
	Err          error // fails a Create
}

func (c *Config) describe(s *schema.Schema, excluded bool) *Info {
	m := &Info{Schema: s, Relations: relationsOf(s)}
	for _, name := range s.DBNames {
		field := s.FieldsByDBName[name]
		if !m.IsJoinTable() {
			if err := c.addColumn(m, field, excluded); err != nil {
				m.Err = fmt.Errorf("gormid: %s.%s: %w", s.Name, field.Name, err)
			}
		}
		if field.Serializer == nil && HoldsID(field) {
			m.IDFields, m.NumberFields = append(m.IDFields, field), append(m.NumberFields, field)
		} else if field.Serializer == nil && m.Column(name) != nil && field.IndirectFieldType.Kind() != reflect.String {
			m.NumberFields = append(m.NumberFields, field)
		}
	}
	if len(m.Filled) > 0 {
		m.Uniques = uniquesOf(s)
	}
	return m
}

func (c *Config) addColumn(m *Info, field *schema.Field, excluded bool) error {
	source, fill, err := c.sourceOf(field)
	unclear := fill && !excluded && Tag(field) == "" && isNaturalKey(field)
	fill = fill && !excluded && !unclear
	required := unclear || field == m.PrioritizedPrimaryField && WrapsID(field.IndirectFieldType) && !field.HasDefaultValue
	if err != nil || !fill && !required {
		return err
	}
	col, err := c.newColumn(field, source)
	if err != nil {
		return err
	}
	at := len(m.Filled)
	if field.PrimaryKey && (m.Key == nil || fill && !m.FillsKey()) {
		m.Key, at = col, 0
	}
	if fill {
		m.Filled = slices.Insert(m.Filled, at, col)
	}
	return nil
}

// IsJoinTable reports whether GORM made the model, with fields that copy the types and tags of the keys they refer to.
func (m *Info) IsJoinTable() bool { return m.Name != m.ModelType.Name() }

// HasColumns reports whether a Create has a column to fill or to require.
func (m *Info) HasColumns() bool { return m.Key != nil || len(m.Filled) > 0 }

// FillsKey reports whether the rows' identity comes from the plugin.
func (m *Info) FillsKey() bool { return len(m.Filled) > 0 && m.Filled[0] == m.Key }

// Column returns nil unless the plugin fills the column of that name.
func (m *Info) Column(name string) *Column {
	if at := slices.IndexFunc(m.Filled, func(col *Column) bool { return col.DBName == name }); at >= 0 {
		return m.Filled[at]
	}
	return nil
}

// HasIDNumbers reports whether a field is known to send IDs to the database as numbers.
func (m *Info) HasIDNumbers(field *schema.Field) bool { return slices.Contains(m.NumberFields, field) }

// MayHoldIDs reports whether a field holds IDs, or is an integer that seems to refer to a key.
func (m *Info) MayHoldIDs(field *schema.Field) bool {
	refers := IsInteger(field.IndirectFieldType) && (IDPrefix(field) != "" || IsForeignKey(field))
	return field.Serializer == nil && (refers || m.Column(field.DBName) != nil || m.HasIDNumbers(field))
}

// AppendStructs appends the struct that v is, or those that it lists, if they are the model's.
func (m *Info) AppendStructs(rows []reflect.Value, v reflect.Value) []reflect.Value {
	switch v = Deref(v); v.Kind() {
	case reflect.Struct:
		if m.describes(v.Type()) {
			rows = append(rows, v)
		}
	case reflect.Slice, reflect.Array:
		if m.describes(v.Type().Elem()) {
			rows = slices.Grow(rows, v.Len())
			for i := range v.Len() {
				if row := Deref(v.Index(i)); row.IsValid() {
					rows = append(rows, row)
				}
			}
		}
	}
	return rows
}

func (m *Info) describes(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t == m.ModelType || t.Kind() == reflect.Struct && t.ConvertibleTo(m.ModelType)
}

// Maps returns the maps that a statement reads or writes, if its rows are maps.
func Maps(stmt *gorm.Statement) []map[string]any {
	switch dest := stmt.Dest.(type) {
	case map[string]any:
		return []map[string]any{dest}
	case *map[string]any:
		return []map[string]any{*dest}
	case []map[string]any:
		return dest
	case *[]map[string]any:
		return *dest
	}
	return nil
}

// Writable reports whether a row's caller will see a change to it.
func Writable(row reflect.Value) bool {
	return row.CanSet() || row.Kind() == reflect.Map && !row.IsNil()
}

// A Selection is what Select, Omit and the fields' permissions let a statement use.
// The zero Selection has everything.
type Selection struct {
	named      map[string]bool
	restricted bool
}

// SelectionOf returns the selection of a Create, an Update or, if neither, a query.
func SelectionOf(stmt *gorm.Statement, creates, updates bool) (s Selection) {
	s.named, s.restricted = stmt.SelectAndOmitColumns(creates, updates)
	return s
}

// Omits reports whether name was ruled out, rather than just left out of a Select.
func (s Selection) Omits(name string) bool {
	selected, named := s.named[name]
	return named && !selected
}

// Includes reports whether GORM uses the column or association of that name.
func (s Selection) Includes(name string) bool {
	selected, named := s.named[name]
	return selected || !named && !s.restricted
}

// A Relation is an association field of a model.
type Relation struct {
	*schema.Relationship
	path []int
}

// relationsOf reads GORM's lists, which unlike its Relations map are fixed once the schema is parsed.
func relationsOf(s *schema.Schema) (relations []Relation) {
	all := &s.Relationships
	for _, rel := range slices.Concat(all.BelongsTo, all.HasOne, all.HasMany, all.Many2Many) {
		relations = append(relations, Relation{rel, PathOf(rel.Field)})
	}
	return relations
}

// in returns the struct or the list that row holds here, and whether there is anything to save.
func (r Relation) in(row reflect.Value) (reflect.Value, bool) {
	switch v := follow(row, r.path); {
	case !v.IsValid():
		return v, false
	case v.Kind() == reflect.Slice:
		return v, v.Len() > 0
	default:
		return v, r.Field.FieldType.Kind() == reflect.Pointer || !v.IsZero()
	}
}

// InAny reports whether one of rows holds anything to save here. Maps hold nothing.
func (r Relation) InAny(rows ...reflect.Value) bool {
	return len(rows) > 0 && rows[0].Kind() == reflect.Struct && slices.ContainsFunc(rows, func(row reflect.Value) bool {
		_, ok := r.in(row)
		return ok
	})
}

// IsForeignKey reports whether field takes its value from a parent that the model belongs to.
func IsForeignKey(field *schema.Field) bool {
	return slices.ContainsFunc(field.Schema.Relationships.BelongsTo, func(rel *schema.Relationship) bool {
		return slices.ContainsFunc(rel.References, func(ref *schema.Reference) bool { return ref.ForeignKey == field })
	})
}

// ReferredBy returns the filled column of m that a reference copies, or nil.
func (m *Info) ReferredBy(ref *schema.Reference) *Column {
	if ref.PrimaryKey == nil { // the type name of a polymorphic relation
		return nil
	}
	return m.Column(ref.PrimaryKey.DBName)
}

// A Link is a row, and those that it holds in one association field.
type Link struct {
	*schema.Relationship
	From  reflect.Value
	To    []reflect.Value
	Model *Info // that of To
}

// Walk visits each link that can be reached from rows, once, cycles or not.
// The selection applies to the first step.
func (r *Registry) Walk(db *gorm.DB, m *Info, rows []reflect.Value, chosen Selection, visit func(Link)) {
	seen := map[reflect.Value]bool{}
	var held []reflect.Value // a stack
	var descend func(*Info, reflect.Value, Selection)
	descend = func(m *Info, from reflect.Value, chosen Selection) {
		entered := false
		for _, rel := range m.Relations {
			v, ok := rel.in(from)
			if !ok || !chosen.Includes(rel.Name) {
				continue
			}
			if !entered && seen[from] {
				return
			}
			entered, seen[from] = true, true
			target := r.Of(db, rel.FieldSchema)
			if target.Err != nil {
				continue // its own Create will say so
			}
			first := len(held)
			held = target.AppendStructs(held, v)
			visit(Link{rel.Relationship, from, held[first:], target})
			for _, to := range held[first:] {
				descend(target, to, Selection{})
			}
			held = held[:first]
		}
	}
	for _, row := range rows {
		if row.Kind() == reflect.Struct {
			descend(m, row, chosen)
		}
	}
}
