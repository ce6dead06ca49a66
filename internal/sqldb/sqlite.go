package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// inspectSQLite finds whether the database is in memory, in a file of this process,
// or behind a server such as libSQL's, which keeps the sync setting to itself.
func (db *DB) inspectSQLite(ctx context.Context) error {
	var file string
	if err := db.require(ctx, `SELECT file FROM pragma_database_list WHERE name = 'main'`, &file); err != nil {
		return err
	}
	return db.use(ctx, func(tx Tx) (err error) {
		if file == "" {
			db.memory, err = tx.findMemory(ctx)
			return err
		}
		var journal string
		if err := tx.QueryRow(ctx, "PRAGMA journal_mode").Scan(&journal); err != nil {
			return err
		}
		db.wal = journal == "wal"
		level, err := tx.pragma(ctx, "synchronous")
		if err != nil {
			return err
		}
		// Where it is accepted, this returns no row.
		refusal, err := tx.try(ctx, fmt.Sprint("PRAGMA synchronous = ", level), new(int))
		db.localFile = errors.Is(refusal, sql.ErrNoRows)
		return err
	})
}

// writeSQLite syncs the commit to disk. Some drivers default to less, and a commit
// that is lost with the power would be granted again.
func (tx Tx) writeSQLite(ctx context.Context, f func(Tx) error) error {
	const full = 2
	if tx.db.localFile {
		level, err := tx.pragma(ctx, "synchronous")
		if err != nil {
			return err
		}
		if level < full {
			if err := tx.setPragma(ctx, "synchronous", full); err != nil {
				return err
			}
			defer tx.setPragma(ctx, "synchronous", level) //nolint:errcheck // A failure leaves the connection safer than it was.
		}
	}
	return tx.run(ctx, f, "BEGIN IMMEDIATE")
}

// Busy timeouts, in milliseconds.
const (
	ownBusyTimeout     = 50   // short, because the application may be waiting, and some drivers ignore ctx meanwhile
	defaultBusyTimeout = 5000 // for a connection that has none
)

// ensureBusyTimeout makes a connection that has no timeout wait for Firn's lock, which
// it can meet when Firn is in another process or goes without its turn.
func (tx Tx) ensureBusyTimeout(ctx context.Context) {
	if timeout, err := tx.pragma(ctx, "busy_timeout"); err == nil && timeout == 0 {
		_ = tx.setPragma(ctx, "busy_timeout", defaultBusyTimeout) // Without it, nothing is worse than before.
	}
}

// withBusyTimeout runs f with Firn's own timeout.
func (tx Tx) withBusyTimeout(ctx context.Context, f func(Tx) error) error {
	timeout, err := tx.pragma(ctx, "busy_timeout")
	if err == nil {
		err = tx.setPragma(ctx, "busy_timeout", ownBusyTimeout)
	}
	if err != nil {
		return err
	}
	defer tx.setPragma(ctx, "busy_timeout", cmp.Or(timeout, defaultBusyTimeout)) //nolint:errcheck // It has just worked with another value.
	return f(tx)
}

func (tx Tx) pragma(ctx context.Context, name string) (value int64, err error) {
	err = tx.QueryRow(ctx, "PRAGMA "+name).Scan(&value)
	return value, err
}

// setPragma ignores the end of ctx, so that a setting is always put back.
func (tx Tx) setPragma(ctx context.Context, name string, value int64) error {
	return tx.execAll(context.WithoutCancel(ctx), fmt.Sprint("PRAGMA ", name, " = ", value))
}
