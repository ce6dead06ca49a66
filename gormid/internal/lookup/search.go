package lookup

import (
	"slices"

	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// A Row is a row of the INSERT whose stored row is wanted.
type Row struct {
	Index   int
	NewKey  bool // no row had its key before the INSERT
	Skipped bool // it is known not to have been inserted
}

// mayHaveNewKey reports whether r may be stored with a key that no other row has had.
func (r Row) mayHaveNewKey() bool { return r.NewKey && !r.Skipped }

// A search is one attempt to find rows. It settles those for which its uniques,
// with a query each, lead to exactly one stored row.
type search struct {
	uniques []Unique
	only    func(Row) bool // if set, the rows to try
	noLock  bool           // see [join.lock]
}

// Find returns the values of the filled columns in each row's stored row, by
// the row's index. They are nil for a row that matches none, or several.
// newIDs gives the index of the row that each new ID was sent with.
func (u *Upsert) Find(rows []Row, newIDs map[sqltype.ID]int) ([][]Key, error) {
	if u.RewritesKeys() {
		newIDs = nil // a later row may have given its key to an earlier one
	}
	found := make([][]Key, len(u.sent().Values))
	if err := u.findInserted(found, rows); err != nil {
		return nil, err
	}
	if err := u.find(found, rows, u.searches(), newIDs); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(rows, func(r Row) bool { return found[r.Index] == nil }) {
		return found, nil
	}
	actual, err := u.readUniques()
	if err != nil || len(actual) == 0 {
		return found, err
	}
	u.Uniques = slices.Concat(u.Uniques, actual)
	return found, u.find(found, rows, u.searches(), newIDs)
}

// FindBefore is Find for an upsert that is built but has not run.
func (u *Upsert) FindBefore() ([][]Key, error) {
	rows := make([]Row, len(u.sent().Values))
	for i := range rows {
		rows[i].Index = i
	}
	target, _ := u.target()
	found := make([][]Key, len(rows))
	return found, u.find(found, rows, []search{{uniques: []Unique{target}, noLock: true}, {uniques: u.Uniques, noLock: true}}, nil)
}

// searches lists the ways to a row's stored row, the surest first.
func (u *Upsert) searches() []search {
	key := []Unique{uniqueOn(u.Schema.PrimaryFieldDBNames...)}
	target, named := u.target()
	byKey := search{uniques: key, only: func(r Row) bool { return !r.NewKey || !r.Skipped || !u.FillsKey }}
	byTarget := search{uniques: []Unique{target}}
	byIndexes := search{uniques: u.Uniques}

	var searches []search
	switch {
	case u.MySQL: // it tries the key first and then every unique index, whatever was named
		byNewKey := search{uniques: key, noLock: true, only: func(r Row) bool { return u.FillsKey && r.mayHaveNewKey() }}
		byKey.only = func(r Row) bool { return !r.NewKey || !u.FillsKey }
		searches = []search{byNewKey, byKey, byTarget, byIndexes}
	case !named || u.Ignores || u.Replaces:
		searches = []search{byKey, byTarget, byIndexes}
	case target.where == nil:
		searches = []search{byTarget, byKey}
	default: // a row outside a partial index does not conflict with its like inside
		self := Unique{terms: target.terms}.and(u.Schema.PrimaryFieldDBNames...)
		searches = []search{{uniques: []Unique{self}, only: byKey.only}, byTarget, byKey}
	}
	if !u.FillsKey { // the database may have chosen the key
		searches = append(searches, search{uniques: []Unique{uniqueOn(u.Filled[0])}, noLock: true})
	}
	return searches
}

// target returns the index that OnConflict names. It has no terms if that is the key, or unknown.
func (u *Upsert) target() (target Unique, named bool) {
	if name := u.Conflict.OnConstraint; name != "" {
		if at := slices.IndexFunc(u.Uniques, func(u Unique) bool { return u.name == name }); at >= 0 {
			return u.Uniques[at], true
		}
		return target, true
	}
	if u.targetsKey() || len(u.Conflict.Columns) == 0 {
		return target, len(u.Conflict.Columns) > 0
	}
	for _, column := range u.Conflict.Columns {
		target.terms = append(target.terms, term{Column: clause.Column{Name: column.Name, Raw: column.Raw}})
	}
	for _, declared := range u.Uniques { // the index knows its collation
		if slices.EqualFunc(declared.terms, target.terms, func(a, b term) bool { return a.Column == b.Column }) {
			target.terms = declared.terms
		}
	}
	if len(u.Conflict.TargetWhere.Exprs) > 0 && !u.MySQL {
		target.where = u.Conflict.TargetWhere
	}
	return target, true
}

// find looks for the rows that are not yet in found.
func (u *Upsert) find(found [][]Key, rows []Row, searches []search, newIDs map[sqltype.ID]int) error {
	for _, s := range searches {
		var wanted, ambiguous []int
		for _, r := range rows {
			if found[r.Index] == nil && (s.only == nil || s.only(r)) {
				wanted = append(wanted, r.Index)
			}
		}
		for _, index := range s.uniques {
			err := u.newJoin(index, wanted, s.noLock).run(func(row int, keys []Key) {
				if newIDs[keys[0].ID] > row {
					return // it was inserted later, so row met another
				}
				if found[row] != nil && !slices.Equal(found[row], keys) {
					ambiguous = append(ambiguous, row)
				}
				found[row] = keys
			})
			if err != nil {
				return err
			}
		}
		for _, row := range ambiguous {
			found[row] = nil
		}
	}
	return nil
}
