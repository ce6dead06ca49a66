package gormid

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/schema"
	"gorm.io/gorm/utils"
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

// looksRedefined reports whether key may be a `type UserID sqltype.ID`, which
// reflection cannot tell from a `type UserID int64`.
func looksRedefined(key *schema.Field) bool {
	t := key.IndirectFieldType
	return t.Kind() == reflect.Int64 && t.PkgPath() != "" && !wrapsID(t) && tagOf(key) == "" && key.TagSettings["AUTOINCREMENT"] == ""
}
