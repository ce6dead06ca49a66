package gormid

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils"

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
	layout    *layout // nil if the model cannot be filled quickly
	err       error
}

// modelOf describes a struct type, once.
func (in *installation) modelOf(db *gorm.DB, t reflect.Type) *model {
	if m, ok := in.models.Load(t); ok {
		return m.(*model)
	}
	// Parse waits for a schema that another goroutine is building. One reached
	// through a relation may be unfinished.
	stmt := gorm.Statement{DB: db}
	if err := stmt.Parse(reflect.New(t).Interface()); err != nil {
		return &model{err: err}
	}
	m := in.describe(stmt.Schema)
	stored, lost := in.models.LoadOrStore(t, m)
	if key := m.PrioritizedPrimaryField; !lost && m.key == nil && key != nil && looksRedefined(key) {
		name := key.IndirectFieldType.Name()
		db.Logger.Warn(db.Statement.Context, "gormid: %s.%s is not filled. If you wrote `type %s sqltype.ID`, which drops the ID's methods, "+
			"write `type %s struct{ sqltype.ID }`; if not, tag the field `firn:\"-\"`", m.Name, key.Name, name, name)
	}
	return stored.(*model)
}

// looksRedefined reports whether key may be a `type UserID sqltype.ID`, which
// reflection cannot tell from a `type UserID int64`.
func looksRedefined(key *schema.Field) bool {
	t := key.IndirectFieldType
	return t.Kind() == reflect.Int64 && t.PkgPath() != "" && !wrapsID(t) && tagOf(key) == "" && key.TagSettings["AUTOINCREMENT"] == ""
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
		m.uniques, m.layout = uniquesOf(s), layoutOf(m)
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

func (m *model) fills(field *schema.Field) bool {
	return slices.ContainsFunc(m.filled, func(col *column) bool { return col.Field == field })
}

// sourceOf decides whether field is filled, and from the source of which name.
func (p *Plugin) sourceOf(field *schema.Field) (name string, fill bool, err error) {
	tag := tagOf(field)
	word, name, _ := strings.Cut(tag, ":")
	name = strings.TrimSpace(name)
	switch {
	case tag == "":
		return "", p.fillsByDefault(field), nil
	case tag == "-":
		return "", false, nil
	case strings.EqualFold(tag, "fill"):
		return "", true, nil
	case !strings.EqualFold(strings.TrimSpace(word), "source") || name == "":
		return "", false, fmt.Errorf(`unknown tag firn:%q: write "fill", "source:name" or "-"`, tag)
	case p.sources[name] == nil:
		return "", false, fmt.Errorf("no source is named %q (there are %q): add it with gormid.WithSource", name, slices.Sorted(maps.Keys(p.sources))[1:])
	}
	return name, true, nil
}

func (p *Plugin) fillsByDefault(field *schema.Field) bool {
	s, t := field.Schema, field.IndirectFieldType
	if field != s.PrioritizedPrimaryField || utils.CheckTruth(field.TagSettings["AUTOINCREMENT"]) {
		return false
	}
	for _, rel := range s.Relationships.BelongsTo {
		for _, ref := range rel.References {
			if ref.ForeignKey == field {
				return false // the key comes from the parent
			}
		}
	}
	return wrapsID(t) || p.integerKeys && isInteger(t)
}

// tagOf returns the field's tag. A key also takes that of a struct that it is embedded in.
func tagOf(field *schema.Field) string {
	tag, s := field.Tag.Get("firn"), field.Schema
	if field == s.PrioritizedPrimaryField {
		path := pathOf(field)
		for n := len(path) - 1; n > 0 && tag == ""; n-- {
			tag = s.ModelType.FieldByIndex(path[:n]).Tag.Get("firn")
		}
	}
	return strings.TrimSpace(tag)
}
