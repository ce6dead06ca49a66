// Package sqldb runs Firn's own statements on a user's pool, with the same
// result on MySQL, MariaDB, PostgreSQL and SQLite whatever the driver and the
// session's settings. It leaves the pool and its connections as it found them.
//
// Any error means that the outcome is unknown: a write may still be applied. A call
// blocks for as long as the driver does, which package await can bound.
package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/arg"
)

// DB is a user's pool and what Open learned about it.
type DB struct {
	Dialect
	server

	pool  *sql.DB
	state *poolState

	// SQLite: whether it is known if connections from outside the pool can share the file, and the answer.
	probed, direct atomic.Bool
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
	if db.local || db.InMemory() {
		return time.Now().Round(0), nil
	}
	var ms int64
	// It reads no table, and so needs no transaction.
	err := db.use(ctx, func(tx Tx) error { return unused(tx.QueryRow(ctx, "SELECT "+db.Now()).Scan(&ms)) })
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(ms), nil
}
