package lookup

import (
	"database/sql"
	"slices"
	"strconv"

	"gorm.io/gorm/clause"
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
	values sentValues
	index  Unique
	inputs []string // the sent columns that the index is computed from
	tested []string // those of them that a partial index's condition reads
	wanted []int    // indexes of sent rows
	noLock bool
}

// newJoin prepares to find, by index, those of rows that can be found by it.
func (u *Upsert) newJoin(index Unique, rows []int, noLock bool) join {
	if len(rows) == 0 || len(index.inputs(u.Schema)) == 0 {
		return join{}
	}
	sent := u.sent()
	for _, name := range u.Schema.PrimaryFieldDBNames { // a row with another tenant in its key, say, is not this one
		if u.FillsKey && !slices.Contains(u.Filled, name) && sent.index(name) >= 0 {
			index = index.and(name)
		}
	}
	inputs := index.inputs(u.Schema)
	wanted := slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		return slices.ContainsFunc(inputs, func(name string) bool { return sent.value(row, name) == nil })
	})
	condition, _ := index.where.(verbatim)
	tested := slices.DeleteFunc(columnsIn(string(condition), u.Schema), func(name string) bool { return sent.index(name) < 0 })
	return join{u, sent, index, distinct(append(inputs, tested...)), tested, wanted, noLock}
}

// run reports each match.
func (j join) run(report func(row int, keys []Key)) error {
	if len(j.wanted) == 0 {
		return nil
	}
	q, err := j.build()
	if err != nil {
		return err
	}
	var at int64 // database/sql reads an int by way of text
	keys, dest := j.scanTargets(&at)
	return q.each(func(rows *sql.Rows) error {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		report(j.wanted[at], slices.Clone(keys))
		return nil
	})
}

// build tells each database to look the values up one by one. Left to choose, they
// may scan the table, which is slow and on MySQL locks all of it.
func (j join) build() (query, error) {
	q, postgres := j.newQuery(), j.stmt.Name() == "postgres"
	if postgres {
		q.write("SELECT firn_row, firn_stored.*")
	} else {
		q.write("SELECT firn_row, ", j.Filled)
	}
	q.write(" FROM (SELECT firn_row")
	for i, t := range j.index.terms {
		q.write(", ", t, " AS firn_", i)
	}
	for i, name := range j.tested {
		q.write(", ", clause.Column{Name: name}, " AS firn_tested_", i)
	}
	q.write(" FROM (")
	if !j.MySQL {
		j.writeValues(q)
	} else if err := j.writeLists(q); err != nil {
		return q, err
	}
	q.write(") AS firn_sent) AS firn_wanted")
	switch {
	case postgres:
		q.write(", LATERAL (SELECT ", j.Filled, " FROM ", q.table, " WHERE")
	case j.MySQL:
		q.write(" STRAIGHT_JOIN ", q.table, " ON")
	default:
		q.write(" CROSS JOIN ", q.table, " WHERE")
	}
	q.write(" 1 = 1")
	for i, t := range j.index.terms {
		q.write(" AND (", t, ") = firn_", i)
	}
	if j.index.where != nil {
		q.write(" AND (", j.index.where, ")")
	}
	if len(j.tested) > 0 { // a row outside a partial index does not conflict with its like inside
		q.write(" AND EXISTS (SELECT 1 FROM (SELECT 1 AS firn_one")
		for i, name := range j.tested {
			q.write(", firn_tested_", i, " AS ", clause.Column{Name: name})
		}
		q.write(") AS firn_new WHERE ", j.index.where, ")")
	}
	if postgres {
		q.write(" OFFSET 0) AS firn_stored") // or the planner would make a join of it
	}
	q.write(j.lock())
	return q, nil
}

// writeValues lists the sent values for PostgreSQL and SQLite. The empty SELECT
// gives them their columns' names, and an empty first row their types.
func (j join) writeValues(q query) {
	q.write("SELECT -1 AS firn_row, ", j.inputs, " FROM ", q.table, " WHERE 1 = 0 UNION ALL VALUES (-1")
	for _, name := range j.inputs {
		q.write(", (SELECT ", clause.Column{Name: name}, " FROM ", q.table, " WHERE 1 = 0)")
	}
	for at, row := range j.wanted {
		q.SQL.WriteString("), (" + strconv.Itoa(at))
		for _, name := range j.inputs {
			q.SQL.WriteString(", ")
			q.AddVar(q.Statement, j.values.value(row, name))
		}
	}
	q.write(")")
}
