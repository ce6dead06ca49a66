package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/sqltype"
)

// A model is what the plugin needs to know of one struct type. It never changes,
// and neither it nor anything else here writes to GORM's shared schema.
type model struct {
	*schema.Schema
	key       *column   // the primary key, if the plugin fills it or must keep it from being zero
	filled    []*column // with the key first, if it is one of them
	relations []relation
	uniques   []unique
	err       error
}

// modelOf describes a schema, once.
func (in *installation) modelOf(db *gorm.DB, s *schema.Schema) *model {
	if m, ok := in.models.Load(s); ok {
		return m.(*model)
	}
	// Parse waits for a schema that another goroutine is building. One reached
	// through a relation may be unfinished.
	stmt := gorm.Statement{DB: db}
	if err := stmt.Parse(reflect.New(s.ModelType).Interface()); err != nil {
		return &model{err: err}
	}
	m := in.describe(stmt.Schema)
	kept, _ := in.models.LoadOrStore(stmt.Schema, m)
	in.models.Store(s, kept)
	if key := m.PrioritizedPrimaryField; kept == m && m.key == nil && key != nil && looksRedefined(key) {
		name := key.IndirectFieldType.Name()
		db.Logger.Warn(db.Statement.Context, "gormid: %s.%s is not filled. If you wrote `type %s sqltype.ID`, which drops the ID's methods, "+
			"write `type %s struct{ sqltype.ID }`; if not, tag the field `firn:\"-\"`", m.Name, key.Name, name, name)
	}
	return kept.(*model)
}

func (in *installation) describe(s *schema.Schema) *model {
	m := &model{Schema: s, relations: relationsOf(s)}
	if s.Name != s.ModelType.Name() {
		return m // a join table of GORM's making, whose fields copy the tags of the keys they refer to
	}
	for _, name := range s.DBNames {
		field := s.FieldsByDBName[name]
		source, fill, err := in.sourceOf(field)
		isKey := field == s.PrioritizedPrimaryField
		if err == nil && (fill || isKey && wrapsID(field.IndirectFieldType) && !field.HasDefaultValue) {
			err = m.add(field, source, in.sources[source], fill)
		}
		if err != nil {
			m.err = fmt.Errorf("gormid: %s.%s: %w", s.Name, field.Name, err)
			return m
		}
	}
	if len(m.filled) > 0 {
		m.uniques = uniquesOf(s)
	}
	return m
}

func (m *model) add(field *schema.Field, sourceName string, source sqltype.Source, fill bool) error {
	col, err := newColumn(field)
	if err != nil {
		return err
	}
	col.sourceName, col.source = sourceName, source
	at := len(m.filled)
	if field.PrimaryKey && (m.key == nil || fill && !m.fillsKey()) {
		m.key, at = col, 0
	}
	if fill {
		m.filled = slices.Insert(m.filled, at, col)
	}
	return nil
}

func (m *model) hasColumns() bool { return m.key != nil || len(m.filled) > 0 }

// fillsKey reports whether the rows' identity comes from the plugin.
func (m *model) fillsKey() bool { return len(m.filled) > 0 && m.filled[0] == m.key }

// columnOf returns nil unless the plugin fills field.
func (m *model) columnOf(field *schema.Field) *column {
	if at := slices.IndexFunc(m.filled, func(col *column) bool { return col.Field == field }); at >= 0 {
		return m.filled[at]
	}
	return nil
}
