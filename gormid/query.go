package gormid

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// A lookup finds the stored rows that have, in one unique index, the values that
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
// The empty SELECT lends the values their columns' names. There are never more
// parameters than the INSERT had.
type lookup struct {
	*upsert
	index   unique
	inputs  []string // the columns that the index is computed from
	wanted  []int
	ownRows bool
}

// run reports each match.
func (l lookup) run(report func(row int, stored *match)) error {
	q, err := l.build()
	if err != nil {
		return err
	}
	var at int
	dest := []any{&at}
	return q.each(func(rows *sql.Rows) error {
		m := &match{ids: make([]sqltype.ID, len(l.model.filled))}
		dest = dest[:1]
		for i := range m.ids {
			dest = append(dest, &m.ids[i])
		}
		for _, field := range l.returned {
			m.returned = append(m.returned, field.NewValuePool.Get())
		}
		dest = append(dest, m.returned...)
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		report(l.wanted[at], m)
		return nil
	})
}

// build tells each database to look the values up one by one. Left to choose, they
// may scan the table, which is slow and on MySQL locks all of it.
func (l lookup) build() (query, error) {
	q := l.newQuery()
	var columns []clause.Column
	for _, col := range l.model.filled {
		columns = append(columns, clause.Column{Name: col.DBName})
	}
	for _, field := range l.returned {
		columns = append(columns, clause.Column{Name: field.DBName})
	}

	postgres := l.db.Name() == "postgres"
	if postgres {
		q.write("SELECT firn_row, firn_stored.*")
	} else {
		q.write("SELECT firn_row, ", columns)
	}
	if err := l.writeWanted(q); err != nil {
		return q, err
	}
	switch {
	case postgres:
		q.write(", LATERAL (SELECT ", columns, " FROM ", q.table, " WHERE")
	case l.mysql:
		q.write(" STRAIGHT_JOIN ", q.table, " ON")
	default:
		q.write(" CROSS JOIN ", q.table, " WHERE")
	}
	q.write(" 1 = 1")
	for i, t := range l.index.terms {
		q.write(" AND (", t, ") = firn_", i)
	}
	if l.index.where != nil {
		q.write(" AND (", l.index.where, ")")
	}
	switch {
	case postgres:
		q.write(" OFFSET 0) AS firn_stored") // or the planner would make a join of it
	case l.mysql && !l.ownRows:
		// A plain read would miss rows newer than the transaction's snapshot. Own rows
		// need no lock, and one on a new key that is missing would block all inserts.
		q.write(" LOCK IN SHARE MODE")
	}
	return q, nil
}

// writeWanted writes the FROM of the index's values for each wanted row.
func (l lookup) writeWanted(q query) (err error) {
	q.write(" FROM (SELECT firn_row")
	for i, t := range l.index.terms {
		q.write(", ", t, " AS firn_", i)
	}
	q.write(" FROM (SELECT -1 AS firn_row")
	for _, name := range l.inputs {
		q.write(", ", clause.Column{Name: name})
	}
	q.write(" FROM ", q.table, " WHERE 1 = 0")
	if l.mysql {
		err = l.writeSelects(q)
	} else {
		l.writeValues(q)
	}
	q.write(") AS firn_sent) AS firn_wanted")
	return err
}

// writeValues lists the sent values for PostgreSQL and SQLite. An empty first row gives them their types.
func (l lookup) writeValues(q query) {
	q.write(" UNION ALL VALUES (-1")
	for _, name := range l.inputs {
		q.write(", (SELECT ", clause.Column{Name: name}, " FROM ", q.table, " WHERE 1 = 0)")
	}
	for at, row := range l.wanted {
		q.SQL.WriteString("), (" + strconv.Itoa(at))
		for _, name := range l.inputs {
			q.SQL.WriteString(", ")
			q.AddVar(q.Statement, l.sent.value(row, name))
		}
	}
	q.write(")")
}

// writeSelects lists the sent values for MySQL and MariaDB, which have no VALUES
// in common. They come in groups because a long UNION overflows MySQL's stack.
func (l lookup) writeSelects(q query) (err error) {
	const groupSize = 500
	conversions := make([]string, len(l.inputs))
	for at, row := range l.wanted {
		first := at%groupSize == 0
		if first {
			q.write(" UNION ALL SELECT * FROM (SELECT ", at)
		} else {
			q.SQL.WriteString(" UNION ALL SELECT " + strconv.Itoa(at))
		}
		for i, name := range l.inputs {
			if value := l.sent.value(row, name); l.isNumber(name, value) {
				id, _ := asID(value) // as text it would be compared as a float, which confuses neighbours
				q.SQL.WriteString(", ")
				q.AddVar(q.Statement, id)
			} else {
				if conversions[i] == "" {
					if conversions[i], err = l.conversion(name); err != nil {
						return err
					}
				}
				before, after, _ := strings.Cut(conversions[i], "?")
				q.write(", ", before)
				q.AddVar(q.Statement, value)
				q.SQL.WriteString(after)
			}
			if first {
				q.write(" AS firn_", i)
			}
		}
		if (at+1)%groupSize == 0 || at+1 == len(l.wanted) {
			q.write(") AS firn_group")
		}
	}
	return nil
}

// isNumber reports whether value is an integer, or the text of one for an integer field.
func (l lookup) isNumber(name string, value any) bool {
	switch converted, _ := driver.DefaultParameterConverter.ConvertValue(value); converted.(type) {
	case int64:
		return true
	case string:
		_, ok := asID(converted)
		field := l.model.FieldsByDBName[name]
		return ok && field != nil && (isInteger(field.IndirectFieldType) || wrapsID(field.IndirectFieldType))
	}
	return false
}

// conversion returns SQL that gives a parameter a column's character set and
// collation, or rounds a time as the column does. MySQL would do the first by
// itself in a comparison, but not in a UNION.
func (l lookup) conversion(name string) (conversion string, err error) {
	q, column := l.newQuery(), clause.Column{Name: name}
	q.write("SELECT MIN(", column, "), CHARSET(MIN(", column, ")), COLLATION(MIN(", column, ")) FROM ", q.table, " WHERE 1 = 0")
	err = q.each(func(rows *sql.Rows) error {
		types, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		switch types[0].DatabaseTypeName() {
		case "DATE":
			conversion = "DATE(CONVERT(?, DATETIME))" // 23:59:59.7 may be stored as the next day
		case "DATETIME", "TIMESTAMP":
			_, digits, _ := types[0].DecimalSize()
			conversion = fmt.Sprintf("CONVERT(?, DATETIME(%d))", digits)
		default:
			var charset, collation string
			err = rows.Scan(new(any), &charset, &collation)
			conversion = fmt.Sprintf("CONVERT(? USING `%s`) COLLATE `%s`", charset, collation)
		}
		return err
	})
	return conversion, err
}

// A query reads the upsert's table.
type query struct {
	*gorm.Statement
	table clause.Table
}

func (u *upsert) newQuery() query {
	s := u.stmt
	q := query{
		// It runs on the upsert's own connection, past any resolver, which would choose a replica.
		&gorm.Statement{DB: u.db, ConnPool: s.ConnPool, Context: s.Context, Schema: s.Schema, Table: s.Table, TableExpr: s.TableExpr},
		clause.Table{Name: clause.CurrentTable},
	}
	if insert, _ := s.Clauses["INSERT"].Expression.(clause.Insert); insert.Table.Name != "" {
		q.table = insert.Table
	}
	return q
}

// write appends SQL text, numbers, expressions, and quoted tables and columns.
func (q query) write(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string, int:
			fmt.Fprint(&q.SQL, part)
		case []clause.Column:
			for i, column := range part {
				if i > 0 {
					q.SQL.WriteString(", ")
				}
				q.WriteQuoted(column)
			}
		case clause.Expression:
			part.Build(q.Statement)
		default:
			q.WriteQuoted(part)
		}
	}
}

// each runs the query, and logs it as GORM does its own.
func (q query) each(scan func(*sql.Rows) error) (err error) {
	began, count := time.Now(), int64(0)
	defer func() {
		q.Logger.Trace(q.Context, began, func() (string, int64) {
			text, vars := q.SQL.String(), q.Vars
			if filter, ok := q.Logger.(gorm.ParamsFilter); ok {
				text, vars = filter.ParamsFilter(q.Context, text, vars...)
			}
			return q.Explain(text, vars...), count
		}, err)
	}()
	rows, err := q.ConnPool.QueryContext(q.Context, q.SQL.String(), q.Vars...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for ; rows.Next(); count++ {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
