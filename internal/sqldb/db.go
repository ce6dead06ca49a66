// Package sqldb runs Firn's own statements on a user's pool, with the same
// result on MySQL, MariaDB, PostgreSQL and SQLite whatever the driver and the
// session's settings. The only setting that it leaves changed is a busy timeout
// on a SQLite connection that had none.
//
// Any error means that the outcome is unknown: a write may still be applied. A call
// blocks for as long as the driver does, which package await can bound.
package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/firnid/firn/internal/arg"
)

// DB is a user's pool and what Open learned about it.
type DB struct {
	Dialect
	server

	pool  *sql.DB
	state *poolState
	reads bool // whether this copy is for calls that only read
}

// Open finds the pool's dialect, unless one is given, and what its server needs.
func Open(ctx context.Context, pool *sql.DB, dialect Dialect) (*DB, error) {
	if err := arg.NotNil("the *sql.DB", pool); err != nil {
		return nil, err
	}
	db := &DB{Dialect: dialect, pool: pool, state: stateOf(pool)}
	if err := db.inspect(ctx); err != nil {
		return nil, fmt.Errorf("identify the database: %w", err)
	}
	return db, nil
}

// Clock reads the server's clock.
func (db *DB) Clock(ctx context.Context) (time.Time, error) {
	var ms int64
	// It reads no table, and so needs no transaction.
	err := db.reader().use(ctx, func(tx Tx) error { return unused(tx.QueryRow(ctx, "SELECT "+db.Now()).Scan(&ms)) })
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(ms), nil
}

func (db *DB) reader() *DB {
	reader := *db
	reader.reads = true
	return &reader
}

// probe returns an error unless t exists, can be read and has the columns.
func (db *DB) probe(ctx context.Context, t Table, columns string) error {
	err := db.Read(ctx, func(tx Tx) error {
		return tx.Query(ctx, func(*sql.Rows) error { return nil }, "SELECT "+columns+" FROM "+db.QuoteTable(t)+" WHERE 1 = 0")
	})
	if err != nil {
		return fmt.Errorf("read table %s: %w", t, err)
	}
	return nil
}

// Require returns an error unless t has the columns. It runs ddl for a table that need
// not exist yet. Only a second probe judges that: a user without DDL rights is refused
// even when the table exists, and on PostgreSQL the losers of a race to create it fail.
func (db *DB) Require(ctx context.Context, t Table, columns, ddl string, mustExist bool) error {
	before := db.probe(ctx, t, columns)
	if before == nil || mustExist {
		return before
	}
	// Not Write: CockroachDB refuses DDL after a query under READ COMMITTED. The first
	// write to the table makes it durable.
	created := db.plain(ctx, func(tx Tx) error { return tx.execAll(ctx, ddl) })
	if created == nil && IsMissingTable(before) { // No migration of the user's knows this table.
		db.preventDrop(ctx, t)
	}
	err := db.probe(ctx, t, columns)
	if err != nil && created != nil {
		return fmt.Errorf("create table %s: %w", t, created)
	}
	return err
}
