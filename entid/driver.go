package entid

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
)

// OpenDB is [entsql.OpenDB] inside [Wrap].
func OpenDB(dialectName string, db *sql.DB) dialect.Driver {
	return Wrap(entsql.OpenDB(dialectName, db))
}

// Wrap returns drv made safe for Firn's keys. A hook cannot tell an upsert from
// a create, so it gives a key to a row that may exist already. Through this
// driver an upsert never replaces a stored key, and its edges either reach the
// stored row or fail with [ErrNotStored]. An insert that the driver cannot read
// fails before it runs.
//
// Tracing and caching drivers may be inside or outside this one. It adds a query
// only to a bulk upsert on MySQL that has edges or other hooks. It is safe for
// concurrent use.
func Wrap(drv dialect.Driver) dialect.Driver { return &poolDriver{conn{drv, drv}} }

type poolDriver struct{ conn }

func (d *poolDriver) Dialect() string { return d.pool.Dialect() }

func (d *poolDriver) Close() error { return d.pool.Close() }

func (d *poolDriver) Tx(ctx context.Context) (dialect.Tx, error) { return d.wrapTx(d.pool.Tx(ctx)) }

// BeginTx is what a client's BeginTx calls.
func (d *poolDriver) BeginTx(ctx context.Context, opts *sql.TxOptions) (dialect.Tx, error) {
	pool, ok := d.pool.(interface {
		BeginTx(context.Context, *sql.TxOptions) (dialect.Tx, error)
	})
	if !ok {
		return nil, d.unsupported("BeginTx")
	}
	return d.wrapTx(pool.BeginTx(ctx, opts))
}

func (d *poolDriver) wrapTx(tx dialect.Tx, err error) (dialect.Tx, error) {
	if err != nil {
		return nil, err
	}
	return &txDriver{conn{tx, d.pool}, tx}, nil
}

type txDriver struct {
	conn
	driver.Tx
}

// conn runs statements on a pool or in a transaction.
type conn struct {
	inner dialect.ExecQuerier
	pool  dialect.Driver
}

// Exec runs MySQL's creates, and on every database the statements that add edges.
func (c conn) Exec(ctx context.Context, query string, args, v any) error {
	list, _ := args.([]any)
	if result, wanted := v.(*sql.Result); wanted && c.pool.Dialect() == dialect.MySQL && mentions(query, "INTO") {
		w, err := recognize(ctx, dialect.MySQL, query, list)
		if err != nil {
			return err
		}
		if w != nil {
			return c.execInsert(ctx, w, result)
		}
		if isPlainInsert(query) {
			list = nil // Its rows are no edges.
		}
	}
	resolved, err := c.resolve(ctx, list)
	if err != nil {
		return err
	}
	if resolved != nil {
		args = resolved
	}
	return explain(c.inner.Exec(ctx, query, args, v))
}

// Query runs the creates of PostgreSQL and SQLite, which return their keys.
func (c conn) Query(ctx context.Context, query string, args, v any) error {
	if rows, ok := v.(*entsql.Rows); ok && mentions(query, "INTO") {
		list, _ := args.([]any)
		w, err := recognize(ctx, c.pool.Dialect(), query, list)
		if err != nil {
			return err
		}
		if w != nil && w.Upsert {
			return c.queryUpsert(ctx, w, rows)
		}
		if w != nil && w.create != nil { // Ent keeps the keys that it sent, so reading them back only takes time.
			query = strings.TrimSuffix(query, " RETURNING "+quoted(c.pool.Dialect(), w.create.schema.column))
		}
	}
	return c.inner.Query(ctx, query, args, v)
}

// ExecContext is for Ent's sql/execquery feature. The statement is the caller's own.
func (c conn) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	inner, ok := c.inner.(interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
	})
	if !ok {
		return nil, c.unsupported("ExecContext")
	}
	return inner.ExecContext(ctx, query, args...)
}

// QueryContext is for the same feature.
func (c conn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	inner, ok := c.inner.(interface {
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	})
	if !ok {
		return nil, c.unsupported("QueryContext")
	}
	return inner.QueryContext(ctx, query, args...)
}

func (c conn) unsupported(method string) error {
	return fmt.Errorf("entid: the wrapped %T has no %s method: %w", c.inner, method, errors.ErrUnsupported)
}

// explain adds advice to the error of a migration with global unique IDs on SQLite.
func explain(err error) error {
	if err == nil || !strings.Contains(err.Error(), "no such table: sqlite_sequence") {
		return err
	}
	return fmt.Errorf("entid: Ent's global unique IDs need auto-increment keys, and IDs from one generator are unique across tables already: "+
		"remove migrate.WithGlobalUniqueID, the sql/globalid feature and entsql.IncrementStart: %w", err)
}
