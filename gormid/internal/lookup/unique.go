package lookup

import (
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// A Unique is a set of values that at most one stored row has.
type Unique struct {
	name  string
	terms []term
	where clause.Expression // the condition of a partial index
}

// A term is a column, or if Raw an expression, and how it is compared.
type term struct {
	clause.Column
	collate string
}

func uniqueOn(columns ...string) (u Unique) {
	for _, name := range columns {
		u.terms = append(u.terms, term{Column: clause.Column{Name: name}})
	}
	return u
}

// UniquesOf lists the unique constraints and indexes that a model's tags declare.
func UniquesOf(s *schema.Schema) (uniques []Unique) {
	for name, constraint := range s.ParseUniqueConstraints() {
		u := uniqueOn(constraint.Field.DBName)
		u.name = name
		uniques = append(uniques, u)
	}
	slices.SortFunc(uniques, func(a, b Unique) int { return strings.Compare(a.name, b.name) })

	// ParseIndexes writes to the fields, so it gets copies.
	var private schema.Schema
	for _, f := range s.Fields {
		private.Fields = append(private.Fields, &schema.Field{Name: f.Name, DBName: f.DBName, Tag: f.Tag, TagSettings: f.TagSettings, Schema: s})
	}
	for _, index := range private.ParseIndexes() {
		if index.Class != "UNIQUE" {
			continue
		}
		u := Unique{name: index.Name}
		if index.Where != "" {
			u.where = verbatim(index.Where)
		}
		for _, f := range index.Fields {
			column := clause.Column{Name: f.DBName}
			if f.Expression != "" {
				column = clause.Column{Name: f.Expression, Raw: true}
			}
			u.terms = append(u.terms, term{column, f.Collate})
		}
		uniques = append(uniques, u)
	}
	return uniques
}

// verbatim is SQL from a tag or the catalog, in which a question mark is not a parameter.
type verbatim string

func (v verbatim) Build(b clause.Builder) { _, _ = b.WriteString(string(v)) }

// and returns u with more columns that must match.
func (u Unique) and(columns ...string) Unique {
	u.terms = slices.Concat(u.terms, uniqueOn(columns...).terms)
	return u
}

// inputs lists the columns that u's terms are computed from.
func (u Unique) inputs(s *schema.Schema) (columns []string) {
	for _, t := range u.terms {
		if t.Raw {
			columns = append(columns, columnsIn(t.Name, s)...)
		} else {
			columns = append(columns, t.Name)
		}
	}
	return distinct(columns)
}

// columnsIn lists the model's columns that some SQL mentions.
func columnsIn(sql string, s *schema.Schema) []string {
	words := strings.FieldsFunc(sql, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return distinct(slices.DeleteFunc(words, func(word string) bool { return s.FieldsByDBName[word] == nil }))
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func (t term) Build(b clause.Builder) {
	b.WriteQuoted(t.Column)
	if t.collate != "" {
		_, _ = b.WriteString(" COLLATE " + t.collate)
	}
}
