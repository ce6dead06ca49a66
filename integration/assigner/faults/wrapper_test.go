//go:build linux

package faults

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"
)

// A wrapper is a driver that hides the real one's type, as tracing libraries do.
type wrapper struct {
	setup string // a statement for each new connection

	// before sees each statement that returns no rows. An error from it takes the
	// place of running the statement.
	before func(statement string) error

	// after sees those that succeeded. An error from it takes the place of the reply.
	after func(statement string) error

	real driver.Driver
	dsn  string
}

func (w wrapper) pool(t *testing.T, a address) *sql.DB {
	plain := a.pool()
	defer plain.Close()
	w.real, w.dsn = plain.Driver(), a.DSN
	db := sql.OpenDB(w)
	t.Cleanup(func() { db.Close() })
	return db
}

func (w wrapper) Driver() driver.Driver { return w }

func (w wrapper) Connect(context.Context) (driver.Conn, error) { return w.Open(w.dsn) }

func (w wrapper) Open(dsn string) (driver.Conn, error) {
	conn, err := w.real.Open(dsn)
	if err == nil && w.setup != "" {
		_, err = conn.(driver.ExecerContext).ExecContext(context.Background(), w.setup, nil)
	}
	return wrappedConn{conn, w.before, w.after}, err
}

type wrappedConn struct {
	driver.Conn
	before, after func(string) error
}

func (c wrappedConn) ExecContext(ctx context.Context, statement string, args []driver.NamedValue) (driver.Result, error) {
	if c.before != nil {
		if err := c.before(statement); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result, err := c.Conn.(driver.ExecerContext).ExecContext(ctx, statement, args)
	if err == nil && c.after != nil {
		err = c.after(statement)
	}
	return result, err
}
