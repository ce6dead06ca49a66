package sqldb

// A connection of the application's pool carries its PRAGMAs, such as foreign_keys. While
// Firn borrowed it, the application would open another that lacks them. So Firn reaches a
// SQLite file on short-lived connections of its own, made with the pool's driver.

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

const selectFile = `SELECT file FROM pragma_database_list WHERE name = 'main'`

// inspectSQLite finds whether the database is in memory, in a file of this process,
// or behind a server such as libSQL's, which keeps the sync setting to itself.
func (db *DB) inspectSQLite(ctx context.Context) error {
	var file string
	if err := db.require(ctx, selectFile, &file); err != nil {
		return err
	}
	return db.use(ctx, func(tx Tx) (err error) {
		if file == "" {
			db.memory, err = tx.findMemory(ctx)
			return err
		}
		level, err := tx.pragma(ctx, "synchronous")
		if err != nil {
			return err
		}
		// Where it is accepted, this returns no row.
		refusal, err := tx.try(ctx, fmt.Sprint("PRAGMA synchronous = ", level), new(int))
		db.local = errors.Is(refusal, sql.ErrNoRows)
		if _, err := os.Stat(file); db.local && err == nil { // A custom VFS can have names that are no files.
			db.file = file
		}
		return err
	})
}

// writeLocal makes its first write on the pool, so that a read-only pool stays so. Then it
// finds out whether later calls can have connections of their own.
func (db *DB) writeLocal(ctx context.Context, f func(Tx) error) error {
	err := db.runWith(ctx, fullSync, f, "BEGIN IMMEDIATE")
	if err != nil || !db.OnFile() || db.beside || db.probed.Load() || db.pool.Stats().MaxOpenConnections == 1 {
		return err
	}
	var direct bool
	probe := func(tx Tx) error {
		var locking string
		err := tx.QueryRow(ctx, "PRAGMA locking_mode").Scan(&locking)
		direct = locking == "normal" && db.Beside("").seesLock(ctx)
		return err
	}
	if db.runWith(ctx, setting{}, probe, "BEGIN IMMEDIATE") == nil && ctx.Err() == nil {
		db.direct.Store(direct)
		db.probed.Store(true)
	}
	return nil
}

// seesLock reports whether a new connection can read the file and meets the pool's write lock.
// It does not if the pool's DSN has a key, or a VFS that locks in another way.
func (db *DB) seesLock(ctx context.Context) bool {
	var file string
	return conflict(db.onConn(ctx, func(tx Tx) error {
		err := tx.QueryRow(ctx, selectFile+" AND (SELECT COUNT(*) FROM sqlite_master) >= 0").Scan(&file)
		if err != nil || file != db.file {
			return nil //nolint:nilerr // That is the answer.
		}
		return tx.execAll(ctx, "PRAGMA busy_timeout = 0", "BEGIN IMMEDIATE", "ROLLBACK")
	}))
}

// OnFile reports whether the database is a SQLite file on this host, so that a write in
// the background can make the application's own transaction fail.
func (db *DB) OnFile() bool { return db.file != "" }

// Idle reports whether the application holds no connection of the pool. A program with one
// goroutine is then in no transaction, for as long as Firn keeps that goroutine waiting.
func (db *DB) Idle() bool { return db.pool.Stats().InUse == 0 }

// Beside returns a second SQLite database, whose name is that of db's file and the suffix.
// It has its own locks, which the application never meets. Only a write creates its file.
func (db *DB) Beside(suffix string) *DB {
	return &DB{Dialect: SQLite, server: server{local: true, file: db.file + suffix, beside: true, modeOf: db.file}, pool: db.pool}
}

// ownPool returns a new pool for the SQLite file, or nil where Firn uses the application's.
// In a pool of one connection, writers queue instead of meeting each other's locks.
func (db *DB) ownPool() *sql.DB {
	escape := func(path string) string {
		return strings.ReplaceAll(url.QueryEscape(filepath.ToSlash(path)), "+", "%20")
	}
	uri := "file:" + escape(db.file)
	switch {
	case db.beside:
		uri += "?modeof=" + escape(db.modeOf) // for the other accounts that share the database
	case db.direct.Load() && db.pool.Stats().MaxOpenConnections != 1:
		uri += "?mode=rw" // A deleted file stays deleted.
	default:
		return nil
	}
	return sql.OpenDB(connector{db.pool.Driver(), uri})
}

type connector struct {
	driver driver.Driver
	dsn    string
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.driver.Open(c.dsn) }
func (c connector) Driver() driver.Driver                        { return c.driver }

var (
	// Some drivers default to less, and a commit that is lost with the power would be granted again.
	fullSync = setting{"PRAGMA synchronous", "PRAGMA synchronous = %s", "EXTRA"}

	// A waiting COMMIT keeps the application's readers out, and some drivers ignore ctx meanwhile.
	shortBusyTimeout = setting{"PRAGMA busy_timeout", "PRAGMA busy_timeout = %s", "50"}
)

func (tx Tx) pragma(ctx context.Context, name string) (value int64, err error) {
	err = tx.QueryRow(ctx, "PRAGMA "+name).Scan(&value)
	return value, err
}
