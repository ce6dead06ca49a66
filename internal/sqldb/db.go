// Package sqldb runs Firn's own statements on a user's pool, with the same
// result on MySQL, MariaDB, PostgreSQL and SQLite whatever the driver and the
// session's settings. It leaves no setting changed.
//
// Any error means that the outcome is unknown: a write may still be applied.
package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// DB is a user's pool and what Open learned about it.
type DB struct {
	Dialect

	// Memory identifies an in-memory SQLite database, and is empty for any
	// other. Its records must stay in the process: a background query would take
	// the only connection that has the user's tables.
	Memory string

	pool *sql.DB
}

// Open finds the pool's dialect, unless one is given.
func Open(ctx context.Context, pool *sql.DB, dialect Dialect) (*DB, error) {
	if pool == nil {
		return nil, errors.New("the *sql.DB is nil")
	}
	db := &DB{Dialect: dialect, pool: pool}
	if dialect == "" {
		if err := db.scalar(ctx, detectDialect, &db.Dialect); err != nil {
			return nil, fmt.Errorf("find the database's dialect: %w", err)
		}
	}
	if db.Dialect == SQLite {
		if err := db.identifyMemory(ctx); err != nil {
			return nil, fmt.Errorf("find whether the database is in memory: %w", err)
		}
	}
	return db, nil
}

// Clock reads the server's clock.
func (db *DB) Clock(ctx context.Context) (time.Time, error) {
	var ms int64
	if err := db.scalar(ctx, "SELECT "+db.Now(), &ms); err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(ms), nil
}

// scalar runs a query that reads no table, and so needs no transaction.
func (db *DB) scalar(ctx context.Context, query string, dst any) error {
	return whileBusy(ctx, func() error { return db.pool.QueryRowContext(ctx, query).Scan(dst) })
}

// Probe returns an error unless t exists, can be read and has the columns.
func (db *DB) Probe(ctx context.Context, t Table, columns string) error {
	err := db.Read(ctx, func(tx Tx) error {
		return tx.Query(ctx, func(*sql.Rows) error { return nil }, "SELECT "+columns+" FROM "+db.QuoteTable(t)+" WHERE 1 = 0")
	})
	if err != nil {
		return fmt.Errorf("read table %s: %w", t, err)
	}
	return nil
}

// Ensure runs ddl unless Probe passes. Only a second probe judges the result: a
// user without DDL rights is refused even when the table exists, and on
// PostgreSQL the losers of a race to create it fail.
func (db *DB) Ensure(ctx context.Context, t Table, columns, ddl string) error {
	if db.Probe(ctx, t, columns) == nil {
		return nil
	}
	created := db.Write(ctx, func(tx Tx) error {
		_, err := tx.Exec(ctx, ddl)
		return err
	})
	err := db.Probe(ctx, t, columns)
	if err != nil && created != nil {
		return fmt.Errorf("create table %s: %w", t, created)
	}
	return err
}

// whileBusy repeats try while SQLite says that another connection has the lock,
// because some drivers do not wait for it.
func whileBusy(ctx context.Context, try func() error) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := try()
		if !isBusy(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		case <-time.After(pause/2 + rand.N(pause)):
		}
	}
}

// isBusy looks for SQLite's own words, which every driver passes on.
func isBusy(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "database is locked") ||
		strings.Contains(err.Error(), "database table is locked") ||
		strings.Contains(err.Error(), "database schema is locked"))
}
