package gormid

import (
	"slices"

	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// A match is a stored row.
type match struct {
	ids      []sqltype.ID // of the model's filled columns
	returned []any        // of the upsert's returned fields
}

// A search is one attempt to find rows. It settles those for which its uniques,
// with a query each, lead to exactly one stored row.
type search struct {
	uniques []unique
	only    func(row int) bool // if set, the rows to try
	ownRows bool               // it looks for rows that this statement inserted
}

// searches lists the ways to a row's stored row, the surest first.
func (u *upsert) searches() []search {
	key := uniqueOn(u.model.PrimaryFieldDBNames...)
	byKey := search{uniques: []unique{key}}
	target, named := u.target()
	byTarget := search{uniques: []unique{target}}
	byTags := search{uniques: u.model.uniques}

	var searches []search
	switch {
	case u.mysql: // it tries the key first and then every unique index, whatever was named
		allocated := u.allocated(u.model.key)
		isNew := func(row int) bool { return len(allocated) > 0 && allocated[u.sent.id(row, u.model.key)] }
		byKey.only = func(row int) bool { return !isNew(row) }
		searches = []search{{uniques: byKey.uniques, only: isNew, ownRows: true}, byKey, byTarget, byTags}
	case !named || u.ignores || u.replaces:
		searches = []search{byKey, byTarget, byTags}
	case target.where == nil:
		searches = []search{byTarget, byKey}
	default: // a row outside a partial index does not conflict with its like inside
		self := unique{terms: target.terms}.and(u.model.PrimaryFieldDBNames...)
		searches = []search{{uniques: []unique{self}}, byTarget, byKey}
	}
	if !u.model.fillsKey() { // the database may have chosen the key
		searches = append(searches, search{uniques: []unique{uniqueOn(u.model.filled[0].DBName)}, ownRows: true})
	}
	return searches
}

// target returns the index that OnConflict names. It has no terms if that is the key, or unknown.
func (u *upsert) target() (target unique, named bool) {
	if name := u.conflict.OnConstraint; name != "" {
		if at := slices.IndexFunc(u.model.uniques, func(u unique) bool { return u.name == name }); at >= 0 {
			return u.model.uniques[at], true
		}
		return target, false
	}
	if u.targetsKey() || len(u.conflict.Columns) == 0 {
		return target, len(u.conflict.Columns) > 0
	}
	for _, column := range u.conflict.Columns {
		target.terms = append(target.terms, term{Column: clause.Column{Name: column.Name, Raw: column.Raw}})
	}
	for _, declared := range u.model.uniques { // the index knows its collation
		if slices.EqualFunc(declared.terms, target.terms, func(a, b term) bool { return a.Column == b.Column }) {
			target.terms = declared.terms
		}
	}
	if len(u.conflict.TargetWhere.Exprs) > 0 && !u.mysql {
		target.where = u.conflict.TargetWhere
	}
	return target, true
}

// find returns the stored row of each of the given rows that has one.
func (u *upsert) find(rows []int) ([]*match, error) {
	found := make([]*match, len(u.rows))
	for _, s := range u.searches() {
		var wanted, ambiguous []int
		for _, i := range rows {
			if found[i] == nil && (s.only == nil || s.only(i)) {
				wanted = append(wanted, i)
			}
		}
		for _, index := range s.uniques {
			l := u.lookup(index, wanted)
			if l.ownRows = s.ownRows; len(l.wanted) == 0 {
				continue
			}
			err := l.run(func(i int, m *match) {
				if found[i] != nil && !slices.Equal(found[i].ids, m.ids) {
					ambiguous = append(ambiguous, i)
				}
				found[i] = m
			})
			if err != nil {
				return nil, err
			}
		}
		for _, i := range ambiguous {
			found[i] = nil
		}
	}
	return found, nil
}

// lookup prepares to find, by index, those of rows that can be found by it.
func (u *upsert) lookup(index unique, rows []int) lookup {
	if len(rows) == 0 || len(index.inputs(u.model.Schema)) == 0 {
		return lookup{}
	}
	for _, field := range u.model.PrimaryFields { // a row with another tenant in its key, say, is not this one
		if u.model.fillsKey() && u.model.columnOf(field) == nil && u.sent.has(field.DBName) {
			index = index.and(field.DBName)
		}
	}
	inputs := index.inputs(u.model.Schema)
	return lookup{upsert: u, index: index, inputs: inputs, wanted: slices.DeleteFunc(slices.Clone(rows), func(i int) bool {
		return slices.ContainsFunc(inputs, func(name string) bool { return u.sent.value(i, name) == nil })
	})}
}
