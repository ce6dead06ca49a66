package check

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// A model is a struct as GORM reads it: with its embedded structs flattened.
type model []column

type column struct {
	*types.Var
	path     []*types.Var // the embedded fields that lead to it, and then itself
	name     string       // as columnName writes it
	tag      reflect.StructTag
	outerTag string            // the firn tag of an embedded struct that it is in
	settings map[string]string // the gorm tag, with keys in lower case
}

// columnName makes UserID, user_id and `user_id` equal, which spares knowing
// the application's naming strategy.
func columnName(name string) string { return strings.ToLower(nameNoise.Replace(name)) }

var nameNoise = strings.NewReplacer("_", "", "`", "", `"`, "", " ", "")

// rowType returns the struct type in a T, a *T, a []T and the like, or nil.
func rowType(t types.Type) types.Type {
	for depth := 0; t != nil && depth < 4; depth++ {
		switch under := t.Underlying().(type) {
		case *types.Struct:
			return types.Unalias(t)
		case interface{ Elem() types.Type }:
			t = under.Elem()
		}
	}
	return nil
}

// modelOf returns the columns of the struct that rowType finds in t.
func modelOf(t types.Type) model { return model(nil).add(rowType(t), "", nil) }

func (m model) add(t types.Type, prefix string, outer []*types.Var) model {
	if t == nil {
		return m
	}
	fields := t.Underlying().(*types.Struct)
	var embedded []column
	for i := range fields.NumFields() {
		col := newColumn(fields, i, prefix)
		col.path = append(slices.Clip(outer), col.Var)
		switch {
		case slices.Contains(outer, col.Var): // it embeds itself
		case col.has("-") && col.settings["-"] != "migration":
		case col.isEmbedded():
			embedded = append(embedded, col)
		case col.Exported():
			m = append(m, col)
		}
	}
	// These come last, so that a search finds the struct's own fields first.
	for _, col := range embedded {
		own := len(m)
		m = m.add(rowType(col.Type()), prefix+col.settings["embeddedprefix"], col.path)
		for i := own; i < len(m); i++ {
			m[i].outerTag = cmp.Or(m[i].outerTag, col.tag.Get("firn"))
		}
	}
	return m
}

func newColumn(fields *types.Struct, i int, prefix string) column {
	col := column{Var: fields.Field(i), tag: reflect.StructTag(fields.Tag(i)), settings: map[string]string{}}
	for setting := range strings.SplitSeq(col.tag.Get("gorm"), ";") {
		key, value, _ := strings.Cut(setting, ":")
		col.settings[columnName(key)] = strings.TrimSpace(value)
	}
	col.name = columnName(prefix + col.Name())
	if name := col.settings["column"]; name != "" {
		col.name = columnName(prefix + name)
	}
	return col
}

func (col column) isEmbedded() bool {
	return (col.Embedded() || col.has("embedded")) && rowType(col.Type()) != nil && !isStructKey(col.Type())
}

// firnTag returns the column's firn tag, or that of a struct around it.
func (col column) firnTag() string { return cmp.Or(col.tag.Get("firn"), col.outerTag) }

func (col column) has(setting string) bool {
	_, ok := col.settings[setting]
	return ok
}

// find returns the column with the first of some names, of a field or in SQL.
func (m model) find(names ...string) *column {
	for _, name := range names {
		for i, col := range m {
			if col.name == columnName(name) || col.Name() == name {
				return &m[i]
			}
		}
	}
	return nil
}

// key returns the primary key that GORM would auto-increment if it were an integer.
func (m model) key() *column {
	primary := slices.DeleteFunc(slices.Clone(m), func(col column) bool { return !col.has("primarykey") })
	switch len(primary) {
	case 0:
		return m.find("id")
	case 1:
		return &primary[0]
	}
	return primary.find("id")
}

// whenModel returns the fact that makes a struct a GORM model. It is plainly
// true of one that has gorm tags or a table name.
func whenModel(s *structDecl) flow.Fact {
	tagged := func(col column) bool { return col.tag.Get("gorm") != "" }
	if slices.ContainsFunc(modelOf(s.typ), tagged) || hasMethod(s.typ, "TableName") {
		return flow.Fact{}
	}
	return fact(s.node, flow.Model)
}

// columnValue returns a column's nodes. A struct key counts as the ID that it holds.
func (c *checker) columnValue(col *column) *flow.Value {
	if isStructKey(flow.Deref(col.Type())) {
		return &flow.Value{Kind: flow.Number, Node: c.anID(), Type: col.Type()}
	}
	return c.Field(col.path...)
}
