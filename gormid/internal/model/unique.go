package model

import (
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// A Unique is a set of values that at most one stored row has.
type Unique struct {
	Name  string
	Terms []Term
	Where clause.Expression // the condition of a partial index
}

// A Term is a column, or if Raw an expression, and how it is compared.
type Term struct {
	clause.Column
	Collate string
}

// Build implements [clause.Expression].
func (t Term) Build(b clause.Builder) {
	b.WriteQuoted(t.Column)
	if t.Collate != "" {
		_, _ = b.WriteString(" COLLATE " + t.Collate)
	}
}

// Verbatim is SQL from a tag or the catalog, in which a question mark is not a parameter.
type Verbatim string

// Build implements [clause.Expression].
func (v Verbatim) Build(b clause.Builder) { _, _ = b.WriteString(string(v)) }

// uniquesOf lists the unique constraints and indexes that a model's tags declare.
func uniquesOf(s *schema.Schema) (uniques []Unique) {
	for name, constraint := range s.ParseUniqueConstraints() {
		uniques = append(uniques, Unique{Name: name}.And(constraint.Field.DBName))
	}
	slices.SortFunc(uniques, func(a, b Unique) int { return strings.Compare(a.Name, b.Name) })

	// ParseIndexes writes to the fields, so it gets copies.
	var private schema.Schema
	for _, f := range s.Fields {
		private.Fields = append(private.Fields, &schema.Field{Name: f.Name, DBName: f.DBName, Tag: f.Tag, TagSettings: f.TagSettings, Schema: s})
	}
	for _, index := range private.ParseIndexes() {
		if index.Class != "UNIQUE" {
			continue
		}
		u := Unique{Name: index.Name}
		if index.Where != "" {
			u.Where = Verbatim(index.Where)
		}
		for _, f := range index.Fields {
			column := clause.Column{Name: f.DBName}
			if f.Expression != "" {
				column = clause.Column{Name: f.Expression, Raw: true}
			}
			u.Terms = append(u.Terms, Term{column, f.Collate})
		}
		uniques = append(uniques, u)
	}
	return uniques
}

// And returns u with more columns that must match.
func (u Unique) And(columns ...string) Unique {
	u.Terms = slices.Clip(u.Terms)
	for _, name := range columns {
		u.Terms = append(u.Terms, Term{Column: clause.Column{Name: name}})
	}
	return u
}

// Inputs lists the columns that an index's terms are computed from.
func (m *Info) Inputs(u Unique) (columns []string) {
	for _, t := range u.Terms {
		if t.Raw {
			columns = append(columns, m.ColumnsIn(t.Name)...)
		} else {
			columns = append(columns, t.Name)
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// InWord reports whether r can be part of a name in SQL without quotes.
func InWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// ColumnsIn lists the model's columns that some SQL mentions.
func (m *Info) ColumnsIn(sql string) []string {
	words := strings.FieldsFunc(sql, func(r rune) bool { return !InWord(r) })
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(word string) bool { return m.FieldsByDBName[word] == nil })
}
