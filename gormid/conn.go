package gormid

import (
	"context"
	"database/sql"
	"reflect"
	"slices"

	"gorm.io/gorm"
)

// An insertConn stands between GORM and the connection for one INSERT, so that the
// plugin decides which row gets which result. GORM goes by position, which is
// wrong after a skipped row.
type insertConn struct {
	gorm.ConnPool
	call      *call
	redirects bool         // whether GORM is to scan RETURNING into returned, and not into the rows
	before    func() error // if set, it runs when the INSERT is built

	result   sql.Result    // if the INSERT had no RETURNING
	returned reflect.Value // if it had: a slice of new structs or maps
	columns  []string
}

func (c *call) canReturn() bool { return slices.Contains(c.stmt.BuildClauses, "RETURNING") }

func (conn *insertConn) run(gormCreate func(*gorm.DB)) {
	c := conn.call
	stmt, dest, rows := c.stmt, c.stmt.Dest, c.stmt.ReflectValue
	conn.ConnPool, stmt.ConnPool = stmt.ConnPool, conn
	defer func() { stmt.ConnPool, stmt.Dest, stmt.ReflectValue = conn.ConnPool, dest, rows }()
	gormCreate(c.db)
	if c.inserted = c.db.Error == nil; c.inserted && conn.returned.IsValid() {
		conn.returned.SetLen(int(c.db.RowsAffected))
	}
}

// prepare steps aside, so that the queries that follow go straight to the connection.
func (conn *insertConn) prepare() error {
	conn.call.stmt.ConnPool = conn.ConnPool
	if conn.before == nil {
		return nil
	}
	return conn.before()
}

func (conn *insertConn) ExecContext(ctx context.Context, query string, args ...any) (_ sql.Result, err error) {
	if err := conn.prepare(); err != nil {
		return nil, err
	}
	if conn.result, err = conn.ConnPool.ExecContext(ctx, query, args...); err != nil || !conn.call.model.fillsKey() {
		return conn.result, err
	}
	return withoutInsertID{conn.result}, nil
}

type withoutInsertID struct{ sql.Result }

func (withoutInsertID) LastInsertId() (int64, error) { return 0, nil }

func (conn *insertConn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := conn.prepare(); err != nil {
		return nil, err
	}
	rows, err := conn.ConnPool.QueryContext(ctx, query, args...)
	if err != nil || !conn.redirects {
		return rows, err
	}
	c := conn.call
	elem := c.model.ModelType
	if c.rows[0].Kind() == reflect.Map {
		elem = c.rows[0].Type()
	}
	conn.columns, _ = rows.Columns() // GORM will meet the same error
	conn.returned = reflect.New(reflect.SliceOf(elem)).Elem()
	if elem.Kind() == reflect.Struct { // GORM scans into those that are there
		conn.returned.Set(reflect.MakeSlice(conn.returned.Type(), len(c.rows), len(c.rows)))
	}
	c.stmt.Dest, c.stmt.ReflectValue = conn.returned.Addr().Interface(), conn.returned
	return rows, nil
}

// count returns how many rows RETURNING gave, or -1 if there was no such clause.
func (conn *insertConn) count() int {
	if !conn.returned.IsValid() {
		return -1
	}
	return conn.returned.Len()
}

// copyReturned gives row the values of a returned row, but for the filled columns.
func (conn *insertConn) copyReturned(at int, row reflect.Value) {
	c, from := conn.call, conn.returned.Index(at)
	for _, name := range conn.columns {
		if c.model.column(name) != nil || !writable(row) {
			continue
		}
		if row.Kind() == reflect.Map {
			row.Interface().(map[string]any)[name] = from.Interface().(map[string]any)[name]
		} else if field := c.model.LookUpField(name); field != nil && field.Readable {
			field.ReflectValueOf(c.stmt.Context, row).Set(field.ReflectValueOf(c.stmt.Context, from))
		}
	}
}
