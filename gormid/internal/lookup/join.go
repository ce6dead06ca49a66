package lookup

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// A join finds the stored rows that have, in one unique index, the values that
// some rows were sent with. It joins the table to those values, so that the
// database does the comparing, by its collations, and soft-deleted rows count:
//
//	SELECT firn_row, id FROM (
//		SELECT firn_row, lower(email) AS firn_0 FROM (
//			SELECT -1 AS firn_row, email FROM users WHERE 1 = 0
//			UNION ALL VALUES (0, ?), (1, ?)
//		) AS firn_sent
//	) AS firn_wanted JOIN users ON lower(email) = firn_0
//
// There are never more parameters than the INSERT had.
type join struct {
	*Upsert
	index  model.Unique
	inputs []string // the sent columns that the index is computed from
	tested []string // those of them that a partial index's condition reads
	wanted []int    // indexes of sent rows
	noLock bool
}

// newJoin prepares to find, by index, those of rows that can be found by it.
func (u *Upsert) newJoin(index model.Unique, rows []int, noLock bool) join {
	if len(rows) == 0 || len(u.model.Inputs(index)) == 0 {
		return join{}
	}
	for _, name := range u.model.PrimaryFieldDBNames { // a row with another tenant in its key, say, is not this one
		if u.model.FillsKey() && !slices.Contains(u.filled, name) && u.sentColumn(name) >= 0 {
			index = index.And(name)
		}
	}
	inputs := u.model.Inputs(index)
	wanted := slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		return slices.ContainsFunc(inputs, func(name string) bool { return u.Sent(row, name) == nil })
	})
	condition, _ := index.Where.(model.Verbatim)
	tested := slices.DeleteFunc(u.model.ColumnsIn(string(condition)), func(name string) bool { return u.sentColumn(name) < 0 })
	return join{u, index, slices.Compact(slices.Sorted(slices.Values(append(inputs, tested...)))), tested, wanted, noLock}
}

// pageSize is the most rows that Vitess lets a query return.
const pageSize = 10_000

// run reports each match.
func (j join) run(report func(row int, keys []model.Value)) error {
	for page := range slices.Chunk(j.wanted, pageSize) {
		j.wanted = page
		q, err := j.build()
		if err == nil {
			err = j.each(q, func(at int64, keys []model.Value) { report(page[at], keys) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// each runs a query that selects a number, and then the filled columns.
func (u *Upsert) each(q catalog.Query, use func(int64, []model.Value)) error {
	var number int64
	keys, dest := make([]model.Value, len(u.filled)), []any{&number}
	for i := range keys {
		dest = append(dest, &keys[i])
	}
	return q.Each(func(rows *sql.Rows) error {
		err := rows.Scan(dest...)
		use(number, slices.Clone(keys))
		return err
	})
}

// build tells each database to look the values up one by one. Left to choose, they
// may scan the table, which is slow and on MySQL locks all of it.
func (j join) build() (catalog.Query, error) {
	q, postgres := catalog.NewQuery(j.db.Statement), j.db.Name() == "postgres"
	if postgres {
		q.Add("SELECT firn_row, firn_stored.*")
	} else {
		q.Add("SELECT firn_row, ", j.filled)
	}
	q.Add(" FROM (SELECT firn_row")
	for i, t := range j.index.Terms {
		q.Add(", ", t, " AS firn_", i)
	}
	for i, name := range j.tested {
		q.Add(", ", clause.Column{Name: name}, " AS firn_tested_", i)
	}
	q.Add(" FROM (")
	if !j.MySQL {
		j.writeValues(q)
	} else if err := j.writeLists(q); err != nil {
		return q, err
	}
	q.Add(") AS firn_sent) AS firn_wanted")
	switch {
	case postgres:
		q.Add(", LATERAL (SELECT ", j.filled, " FROM ", j.table, " WHERE")
	case j.MySQL:
		q.Add(" STRAIGHT_JOIN ", j.table, " ON")
	default:
		q.Add(" CROSS JOIN ", j.table, " WHERE")
	}
	q.Add(" 1 = 1")
	for i, t := range j.index.Terms {
		q.Add(" AND (", t, ") = firn_", i)
	}
	if j.index.Where != nil {
		q.Add(" AND (", j.index.Where, ")")
	}
	if len(j.tested) > 0 { // a row outside a partial index does not conflict with its like inside
		q.Add(" AND EXISTS (SELECT 1 FROM (SELECT 1 AS firn_one")
		for i, name := range j.tested {
			q.Add(", firn_tested_", i, " AS ", clause.Column{Name: name})
		}
		q.Add(") AS firn_new WHERE ", j.index.Where, ")")
	}
	if postgres {
		q.Add(" OFFSET 0) AS firn_stored") // or the planner would make a join of it
	}
	q.Add(j.lock())
	return q, nil
}

// writeValues lists the sent values for PostgreSQL and SQLite. The empty SELECT
// gives them their columns' names, and an empty first row their types.
func (j join) writeValues(q catalog.Query) {
	q.Add("SELECT -1 AS firn_row, ", j.inputs, " FROM ", j.table, " WHERE 1 = 0 UNION ALL VALUES (-1")
	for _, name := range j.inputs {
		q.Add(", (SELECT ", clause.Column{Name: name}, " FROM ", j.table, " WHERE 1 = 0)")
	}
	for at, row := range j.wanted {
		q.SQL.WriteString("), (" + strconv.Itoa(at))
		for _, name := range j.inputs {
			q.SQL.WriteString(", ")
			q.AddVar(q.Statement, j.Sent(row, name))
		}
	}
	q.Add(")")
}

// maxRanges leaves scattered keys to a join, since MySQL may scan the table for many ranges.
const maxRanges = 16

// findInserted finds the rows that MySQL stored with their new keys, and marks the other
// rows that have one as skipped. A batch's keys are mostly consecutive, and reading a
// range of them takes a tenth of a join's time.
func (u *Upsert) findInserted(found [][]model.Value, rows []Row) error {
	if m := u.model; !u.MySQL || !m.FillsKey() || len(m.PrimaryFields) != 1 || !m.HasIDNumbers(m.Key.Field) {
		return nil
	}
	var ids []sqltype.ID
	for i, r := range rows {
		if found[i] == nil && r.mayHaveNewKey() {
			ids = append(ids, r.NewID)
		}
	}
	slices.Sort(ids)
	stored := make(map[sqltype.ID][]model.Value, len(ids))
	for ids := range slices.Chunk(ids, pageSize) {
		q, ranges := catalog.NewQuery(u.db.Statement, "SELECT 0, ", u.filled, " FROM ", u.table, " WHERE 1 = 0"), 0
		for first, last := 0, 0; last < len(ids) && ranges <= maxRanges; last++ {
			if last+1 == len(ids) || ids[last+1]-1 > ids[last] {
				q.Add(clause.Expr{SQL: " OR ? BETWEEN ? AND ?", Vars: []any{clause.Column{Name: u.filled[0]}, int64(ids[first]), int64(ids[last])}})
				first, ranges = last+1, ranges+1
			}
		}
		if ranges > maxRanges {
			return nil
		}
		if err := u.each(q, func(_ int64, keys []model.Value) { stored[keys[0].ID] = keys }); err != nil {
			return err
		}
	}
	for i, r := range rows {
		if found[i] == nil && r.mayHaveNewKey() {
			found[i], rows[i].Skipped = stored[r.NewID], stored[r.NewID] == nil
		}
	}
	return nil
}

// lock returns the clause without which MySQL would miss rows that are newer than
// the transaction's snapshot. It asks for the lock that the upsert holds already on
// the rows that it conflicted with. The upsert's own rows need none, and a lock on
// a new key that is missing would block all inserts.
func (j join) lock() string {
	switch {
	case !j.MySQL || j.noLock:
		return ""
	case j.Ignores && !catalog.ServerIs(j.db, "TiDB"): // which refuses share locks
		return " LOCK IN SHARE MODE"
	}
	return " FOR UPDATE"
}

const digits = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 " +
	"UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"

// writeLists lists the sent values for MySQL and MariaDB, which have no VALUES in
// common. It counts the rows out of tables of digits, and picks each row's values
// from lists with ELT, which costs far less than a SELECT for each row.
func (j join) writeLists(q catalog.Query) error {
	table := model.TableOf(j.db.Statement)
	columns, err := j.catalog.Read(j.db, table, time.Second)
	if slices.ContainsFunc(j.inputs, func(name string) bool { return !columns.Named(name).Exists }) {
		columns, err = j.catalog.Read(j.db, table, 0)
	}
	if err != nil {
		return err
	}
	q.Add("SELECT firn_row")
	for _, name := range j.inputs {
		before, after, _ := strings.Cut(conversion(columns.Named(name)), "?")
		q.Add(", ", before, "ELT(firn_row + 1")
		for _, row := range j.wanted {
			q.SQL.WriteByte(',')
			q.AddVar(q.Statement, j.Sent(row, name))
		}
		q.Add(")", after, " AS ", clause.Column{Name: name})
	}
	number, tables := "d1.d", digits+" AS d1"
	for place := 10; place < len(j.wanted); place *= 10 {
		number += fmt.Sprintf(" + %d * d%[1]d.d", place)
		tables += fmt.Sprintf(", %s AS d%d", digits, place)
	}
	// Vitess would push a WHERE into one of the tables, and fail.
	q.Add(" FROM (SELECT ", number, " AS firn_row FROM ", tables, " ORDER BY firn_row LIMIT ", len(j.wanted), ") AS firn_numbers")
	return nil
}

// conversion returns SQL that turns ELT's text into a value of a column: it takes the
// column's character set and collation, or is rounded as the column rounds. Compared
// with a number, text would be read as a float, which confuses neighbouring IDs.
func conversion(c catalog.Column) string {
	switch charset, _, _ := strings.Cut(c.Collation, "_"); {
	case strings.HasSuffix(c.Type, "int"), c.Type == "bit":
		return "CONVERT(?, DECIMAL(20))" // signed or not
	case c.Type == "decimal":
		return fmt.Sprintf("CONVERT(?, DECIMAL(65, %d))", c.Scale)
	case c.Type == "date":
		return "DATE(CONVERT(?, DATETIME))" // 23:59:59.7 may be stored as the next day
	case c.Type == "datetime", c.Type == "timestamp":
		return fmt.Sprintf("CONVERT(?, DATETIME(%d))", c.Size)
	case charset != "":
		return fmt.Sprintf("CONVERT(? USING `%s`) COLLATE `%s`", charset, c.Collation)
	case catalog.IsText(c.Type):
		return "CONVERT(? USING `binary`)"
	}
	return "?"
}
