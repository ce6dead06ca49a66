// Package lookup finds the stored rows that an upsert wrote or conflicted with.
//
// When a row conflicts on a unique column, the database keeps the stored row's
// key and drops the one that it was sent. Where the upsert's own result does not
// say which key that is, [Upsert.Find] asks the table.
package lookup

import (
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// An Upsert is an INSERT that may conflict with stored rows.
type Upsert struct {
	Conflict clause.OnConflict // as the application gave it
	Ignores  bool              // INSERT IGNORE, INSERT OR IGNORE
	Replaces bool              // INSERT OR REPLACE
	MySQL    bool              // or a server that speaks its language
	Values   clause.Values     // what is sent, after defaults and serializers; set it once it is built

	db      *gorm.DB
	model   *model.Info
	catalog *catalog.Cache
	table   clause.Table
	uniques []model.Unique
	filled  []string
}

// UpsertOf describes an INSERT before it is built. It returns nil unless that is an upsert.
func UpsertOf(db *gorm.DB, m *model.Info, cache *catalog.Cache) *Upsert {
	insert, _ := db.Statement.Clauses["INSERT"].Expression.(clause.Insert)
	modifier := strings.ToUpper(insert.Modifier)
	ignores, replaces := strings.Contains(modifier, "IGNORE"), strings.Contains(modifier, "REPLACE")
	onConflict, ok := db.Statement.Clauses["ON CONFLICT"]
	if !ok && !ignores && !replaces {
		return nil
	}
	u := &Upsert{Ignores: ignores, Replaces: replaces, MySQL: db.Name() == "mysql", db: db, model: m, catalog: cache, table: insert.Table, uniques: m.Uniques}
	if u.table.Name == "" {
		u.table.Name = clause.CurrentTable
	}
	for _, col := range m.Filled {
		u.filled = append(u.filled, col.DBName)
	}
	u.Conflict, _ = onConflict.Expression.(clause.OnConflict)
	if u.Conflict.UpdateAll && len(u.Conflict.Columns) == 0 { // as GORM will
		for _, name := range m.PrimaryFieldDBNames {
			u.Conflict.Columns = append(u.Conflict.Columns, clause.Column{Name: name})
		}
	}
	return u
}

// OnlySkips reports whether the upsert leaves the rows that it conflicts with as they are.
func (u *Upsert) OnlySkips() bool {
	if u.Conflict.DoNothing && !u.MySQL { // MySQL's driver ignores DoNothing beside assignments
		return true
	}
	return (u.Conflict.DoNothing || u.Ignores) && len(u.Conflict.DoUpdates) == 0 && !u.Conflict.UpdateAll
}

// OnlyConflictsOnKey reports whether a row can conflict on nothing but its primary key.
func (u *Upsert) OnlyConflictsOnKey() bool {
	return u.model.FillsKey() && u.targetsKey() && u.Conflict.OnConstraint == "" && !u.MySQL && !u.Ignores && !u.Replaces
}

func (u *Upsert) targetsKey() bool {
	return slices.EqualFunc(u.Conflict.Columns, u.model.PrimaryFieldDBNames, func(c clause.Column, name string) bool { return c.Name == name })
}

// RewritesKeys reports whether a row may change the key that an earlier row of the batch was stored with.
func (u *Upsert) RewritesKeys() bool {
	return u.Replaces || slices.ContainsFunc(u.Conflict.DoUpdates, func(a clause.Assignment) bool { return a.Column.Name == u.filled[0] })
}

// HidesRows reports whether the update may change the values by which Find would find a row.
func (u *Upsert) HidesRows() bool {
	target, _ := u.target()
	return u.changes(target) || slices.ContainsFunc(u.uniques, u.changes)
}

// changes reports whether the update may change a row's values in an index.
func (u *Upsert) changes(index model.Unique) bool {
	return slices.ContainsFunc(u.Conflict.DoUpdates, func(a clause.Assignment) bool {
		if from, ok := a.Value.(clause.Column); ok && from.Name == a.Column.Name {
			return false // the value that was sent, or the stored one
		}
		return slices.Contains(u.model.Inputs(index), a.Column.Name)
	})
}

// TargetColumns returns the plain columns in which each updated row equals the row
// that updated it, or nil if there are none. If partial, inserted rows may equal it too.
func (u *Upsert) TargetColumns() (columns []string, partial bool) {
	target, _ := u.target()
	if u.MySQL || u.Ignores || u.OnlySkips() || u.changes(target) {
		return nil, false
	}
	for _, t := range target.Terms {
		if field := u.model.FieldsByDBName[t.Name]; field == nil || field.Serializer != nil {
			return nil, false
		}
		columns = append(columns, t.Name)
	}
	return columns, target.Where != nil
}

func (u *Upsert) sentColumn(name string) int {
	return slices.IndexFunc(u.Values.Columns, func(c clause.Column) bool { return strings.EqualFold(c.Name, name) })
}

// Sent returns what a row of the INSERT has in a column, or nil where the database chose the value.
func (u *Upsert) Sent(row int, name string) any {
	if column, values := u.sentColumn(name), u.Values.Values[row]; column >= 0 && column < len(values) {
		if expr, _ := values[column].(clause.Expr); expr.SQL != "DEFAULT" {
			return values[column]
		}
	}
	return nil
}

// A Row is a row of the INSERT.
type Row struct {
	NewID   sqltype.ID // what it was sent with in the first filled column, if no row had that before
	Skipped bool       // it is known not to have been inserted, if it is still to be found
}

// mayHaveNewKey reports whether r may be stored with a key that no other row has had.
func (r Row) mayHaveNewKey() bool { return r.NewID != 0 && !r.Skipped }

// A search is one attempt to find rows. It settles those for which its uniques,
// with a query each, lead to exactly one stored row.
type search struct {
	uniques []model.Unique
	only    func(Row) bool // if set, the rows to try
	noLock  bool           // see [join.lock]
}

// Find completes found, which holds the values of the filled columns in each row's
// stored row. They stay nil for a row that matches none, or several.
func (u *Upsert) Find(found [][]model.Value, rows []Row) error {
	done := func() bool { return !slices.ContainsFunc(found, func(ids []model.Value) bool { return ids == nil }) }
	if err := u.findInserted(found, rows); err != nil || done() {
		return err
	}
	if err := u.find(found, rows, u.searches()); err != nil || done() {
		return err
	}
	actual, err := u.readUniques()
	if err != nil || len(actual) == 0 {
		return err
	}
	u.uniques = slices.Concat(u.uniques, actual)
	return u.find(found, rows, u.searches())
}

// FindBefore finds the rows that an upsert will conflict with, once it is built.
func (u *Upsert) FindBefore() ([][]model.Value, error) {
	target, _ := u.target()
	found := make([][]model.Value, len(u.Values.Values))
	return found, u.find(found, make([]Row, len(found)), []search{{uniques: []model.Unique{target}, noLock: true}, {uniques: u.uniques, noLock: true}})
}

// searches lists the ways to a row's stored row, the surest first.
func (u *Upsert) searches() []search {
	key := []model.Unique{model.Unique{}.And(u.model.PrimaryFieldDBNames...)}
	target, named := u.target()
	byKey := search{uniques: key, only: func(r Row) bool { return r.NewID == 0 || !r.Skipped || !u.model.FillsKey() }}
	byTarget := search{uniques: []model.Unique{target}}
	byIndexes := search{uniques: u.uniques}

	var searches []search
	switch {
	case u.MySQL: // it tries the key first and then every unique index, whatever was named
		byNewKey := search{uniques: key, noLock: true, only: func(r Row) bool { return u.model.FillsKey() && r.mayHaveNewKey() }}
		byKey.only = func(r Row) bool { return r.NewID == 0 || !u.model.FillsKey() }
		searches = []search{byNewKey, byKey, byTarget, byIndexes}
	case !named || u.Ignores || u.Replaces:
		searches = []search{byKey, byTarget, byIndexes}
	case target.Where == nil:
		searches = []search{byTarget, byKey}
	default: // a row outside a partial index does not conflict with its like inside
		self := model.Unique{Terms: target.Terms}.And(u.model.PrimaryFieldDBNames...)
		searches = []search{{uniques: []model.Unique{self}, only: byKey.only}, byTarget, byKey}
	}
	if !u.model.FillsKey() { // the database may have chosen the key
		searches = append(searches, search{uniques: []model.Unique{model.Unique{}.And(u.filled[0])}, noLock: true})
	}
	return searches
}

// target returns the index that OnConflict names. It has no terms if that is the key, or unknown.
func (u *Upsert) target() (target model.Unique, named bool) {
	if name := u.Conflict.OnConstraint; name != "" {
		if at := slices.IndexFunc(u.uniques, func(u model.Unique) bool { return u.Name == name }); at >= 0 {
			return u.uniques[at], true
		}
		return target, true
	}
	if u.targetsKey() || len(u.Conflict.Columns) == 0 {
		return target, len(u.Conflict.Columns) > 0
	}
	for _, column := range u.Conflict.Columns {
		target.Terms = append(target.Terms, model.Term{Column: clause.Column{Name: column.Name, Raw: column.Raw}})
	}
	for _, declared := range u.uniques { // the index knows its collation
		if slices.EqualFunc(declared.Terms, target.Terms, func(a, b model.Term) bool { return a.Column == b.Column }) {
			target.Terms = declared.Terms
		}
	}
	if len(u.Conflict.TargetWhere.Exprs) > 0 && !u.MySQL {
		target.Where = u.Conflict.TargetWhere
	}
	return target, true
}

// find looks for the rows that are not yet in found.
func (u *Upsert) find(found [][]model.Value, rows []Row, searches []search) error {
	sentWith := make(map[sqltype.ID]int, len(rows))
	for i, r := range slices.Backward(rows) {
		if r.NewID != 0 && !u.RewritesKeys() { // or a later row may have given its key to an earlier one
			sentWith[r.NewID] = i
		}
	}
	for _, s := range searches {
		var wanted, ambiguous []int
		for i, r := range rows {
			if found[i] == nil && (s.only == nil || s.only(r)) {
				wanted = append(wanted, i)
			}
		}
		for _, index := range s.uniques {
			err := u.newJoin(index, wanted, s.noLock).run(func(row int, keys []model.Value) {
				if sentWith[keys[0].ID] > row {
					return // it was inserted later, so row conflicted with another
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

// Each query lists the terms of a table's indexes in order, under the names of MySQL's SHOW INDEX.
// A term that a lookup cannot use has no column_name.
var indexQueries = map[string]string{
	"mysql": `SHOW INDEX FROM @table`,

	"sqlite": `SELECT i.name AS key_name, NOT i."unique" OR i.origin = 'pk' AS non_unique, t.coll AS collated,
	CASE WHEN NOT i.partial OR m.sql IS NOT NULL THEN t.name END AS column_name, CASE WHEN i.partial THEN m.sql END AS definition
FROM pragma_index_list(@name, @schema) AS i JOIN pragma_index_xinfo(i.name, @schema) AS t
LEFT JOIN sqlite_master AS m ON m.type = 'index' AND m.name = i.name AND coalesce(@schema, 'main') = 'main'
WHERE t.key ORDER BY i.name, t.seqno`,

	"postgres": `SELECT c.relname AS key_name, (NOT i.indisunique OR i.indisprimary)::int AS non_unique,
	CASE WHEN t.attcollation = i.indcollation[n - 1] THEN t.attname END AS column_name,
	pg_get_indexdef(i.indexrelid, n, false) AS term, pg_get_expr(i.indpred, i.indrelid) AS predicate
FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid CROSS JOIN generate_series(1, i.indnkeyatts) AS n
LEFT JOIN pg_attribute AS t ON t.attrelid = i.indrelid AND t.attnum = i.indkey[n - 1]
WHERE i.indrelid = to_regclass(@quoted) AND i.indisvalid AND has_table_privilege(i.indrelid, 'SELECT') ORDER BY c.relname, n`,
}

var (
	beforeWhere = regexp.MustCompile(`(?is)^("[^"]*"|\x60[^\x60]*\x60|'[^']*'|\[[^]]*]|--[^\n]*|/\*.*?\*/|.)*?\bWHERE\b`)
	// Other expressions may fail on a row that is outside their index.
	foldsCase = regexp.MustCompile(`^(lower|upper)\((\("?\w+"?\)::text|"?\w+"?)\)$`)
)

// readUniques asks the database for the table's unique indexes, since a migration may have
// made some that the model does not declare. It leaves out those that a lookup cannot use.
func (u *Upsert) readUniques() (uniques []model.Unique, err error) {
	text, known := indexQueries[u.db.Name()]
	if !known {
		return nil, nil
	}
	unusable := map[string]bool{}
	err = catalog.About(u.db.Statement, model.TableOf(u.db.Statement), text).EachAsText(func(row map[string]string) {
		name := row["key_name"]
		if row["non_unique"] != "0" || name == "PRIMARY" {
			return
		}
		if len(uniques) == 0 || uniques[len(uniques)-1].Name != name {
			uniques = append(uniques, model.Unique{Name: name})
		}
		index, t := &uniques[len(uniques)-1], model.Term{Column: clause.Column{Name: row["column_name"]}, Collate: row["collated"]}
		if foldsCase.MatchString(row["term"]) {
			t = model.Term{Column: clause.Column{Name: row["term"], Raw: true}}
		}
		if where := row["predicate"] + beforeWhere.ReplaceAllString(row["definition"], ""); where != "" {
			index.Where = model.Verbatim(where + "\n") // it may end in a comment
		}
		index.Terms = append(index.Terms, t)
		// MySQL would scan the table for want of a visible B-tree, and lock all of it.
		scans := u.MySQL && (row["index_type"] != "BTREE" || row["visible"] == "NO" || row["ignored"] == "YES")
		if scans || t.Name == "" || t.Raw && len(u.model.ColumnsIn(t.Name)) == 0 || u.changes(*index) {
			unusable[name] = true
		}
	})
	if len(unusable) > 0 && !u.OnlySkips() {
		return nil, err // another index may lead to a row that conflicted too, but was not the one updated
	}
	return slices.DeleteFunc(uniques, func(index model.Unique) bool { return unusable[index.Name] }), err
}
