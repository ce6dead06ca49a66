package gormid

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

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
	t := field.IndirectFieldType
	return field == field.Schema.PrioritizedPrimaryField && !isForeignKey(field) && (wrapsID(t) || p.integerKeys && isInteger(t))
}

// isForeignKey reports whether field takes its value from a parent that the model belongs to.
func isForeignKey(field *schema.Field) bool {
	return slices.ContainsFunc(field.Schema.Relationships.BelongsTo, func(rel *schema.Relationship) bool {
		return slices.ContainsFunc(rel.References, func(ref *schema.Reference) bool { return ref.ForeignKey == field })
	})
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

// warnOfRedefinedKey logs a key that is not filled and may be a `type UserID sqltype.ID`,
// which reflection cannot tell from a `type UserID int64`.
func (m *model) warnOfRedefinedKey(db *gorm.DB) {
	key := m.PrioritizedPrimaryField
	if key == nil || m.key != nil || tagOf(key) != "" || key.TagSettings["AUTOINCREMENT"] != "" {
		return
	}
	if t := key.IndirectFieldType; t.Kind() == reflect.Int64 && t.PkgPath() != "" && !wrapsID(t) {
		db.Logger.Warn(db.Statement.Context, "gormid: %s.%s is not filled. If you wrote `type %s sqltype.ID`, which drops the ID's methods, "+
			"use sqltype.Of[%s]; if not, tag the field `firn:\"-\"`", m.Name, key.Name, t.Name(), m.Name)
	}
}
