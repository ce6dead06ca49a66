package lookup

import (
	"database/sql"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// A query reads the upsert's table.
type query struct {
	*gorm.Statement
	table clause.Table
}

func (u *Upsert) newQuery() query {
	s := u.stmt
	q := query{
		// It runs on the upsert's own connection, past any resolver, which would choose a replica.
		&gorm.Statement{DB: s.DB, ConnPool: s.ConnPool, Context: s.Context, Schema: u.Schema, Table: s.Table, TableExpr: s.TableExpr},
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
		case []string:
			for i, column := range part {
				if i > 0 {
					q.SQL.WriteString(", ")
				}
				q.WriteQuoted(clause.Column{Name: column})
			}
		case clause.Expression:
			part.Build(q.Statement)
		default:
			q.WriteQuoted(part)
		}
	}
}

// scanTargets returns room for the filled columns, and what to scan them into after first.
func (u *Upsert) scanTargets(first ...any) (keys []Key, dest []any) {
	keys, dest = make([]Key, len(u.Filled)), first
	for i := range keys {
		dest = append(dest, &keys[i])
	}
	return keys, dest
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
