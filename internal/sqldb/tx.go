package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/firnid/firn/internal/await"
)

// Tx is an open transaction. Statements use ? for every argument.
//
// It is spelled in plain statements on one connection, because sql.Tx cannot do
// what is needed: its Commit takes no context and can hang on a stalled
// network, and it can say neither BEGIN IMMEDIATE nor COMMIT AND NO CHAIN.
type Tx struct {
	conn    *sql.Conn
	dialect Dialect
}

// Read runs f in a transaction. A bare SELECT would see an old snapshot under
// autocommit=0, and a proxy may send it to a replica. On SQLite, f runs again
// while the database is locked.
func (db *DB) Read(ctx context.Context, f func(Tx) error) error {
	return db.transact(ctx, func(tx Tx) error { return tx.run(ctx, f, db.begin()) })
}

// Write runs f in a transaction and commits it durably. f must write or lock a row
// before it reads it, or it can deadlock on MySQL under SERIALIZABLE. On SQLite, f
// runs again while the database is locked.
func (db *DB) Write(ctx context.Context, f func(Tx) error) error {
	return db.transact(ctx, func(tx Tx) error {
		switch db.Dialect {
		case MySQL:
			// Naming an isolation level fails under binlog_format=STATEMENT.
			return tx.run(ctx, f, db.begin())
		case Postgres:
			// A serializable default would fail most concurrent writers. The timeout
			// frees the row's lock if this process is frozen before it commits.
			return tx.run(ctx, f, "BEGIN ISOLATION LEVEL READ COMMITTED",
				`SELECT set_config('synchronous_commit', 'on', true), set_config('idle_in_transaction_session_timeout', '5s', true)`)
		default:
			return tx.synced(ctx, func() error { return tx.run(ctx, f, "BEGIN IMMEDIATE") })
		}
	})
}

// begin starts a plain transaction. In MariaDB's Oracle mode, BEGIN starts a block.
func (d Dialect) begin() string {
	if d == MySQL {
		return "START TRANSACTION"
	}
	return "BEGIN"
}

// deadError is a connection that proved dead before a transaction began on it.
type deadError struct{ error }

func (e deadError) Unwrap() error { return e.error }

// transact runs f on a connection. After a server's restart the whole idle pool
// can be dead, and database/sql skips those only for its own transactions.
func (db *DB) transact(ctx context.Context, f func(Tx) error) error {
	for idle := db.pool.Stats().Idle; ; idle-- {
		err := db.onConn(ctx, f)
		if _, dead := errors.AsType[deadError](err); !dead || idle == 0 {
			return err
		}
	}
}

func (db *DB) onConn(ctx context.Context, f func(Tx) error) error {
	return whileBusy(ctx, func() error {
		conn, err := db.pool.Conn(ctx)
		if err != nil {
			return fmt.Errorf("get a connection from the pool: %w", err)
		}
		defer conn.Close()
		return f(Tx{conn, db.Dialect})
	})
}

// run leaves the connection outside a transaction, or discards it.
func (tx Tx) run(ctx context.Context, f func(Tx) error, begin ...string) (err error) {
	defer func() {
		if err != nil {
			tx.rollback(ctx)
		}
	}()
	for _, statement := range begin {
		switch _, err := tx.conn.ExecContext(ctx, statement); {
		case errors.Is(err, driver.ErrBadConn):
			return deadError{err}
		case err != nil:
			return err
		}
	}
	if err := f(tx); err != nil {
		return err
	}
	if err := tx.end(ctx, "COMMIT"); err != nil {
		return fmt.Errorf("commit: %w", err)
	}
	return nil
}

func (tx Tx) end(ctx context.Context, verb string) error {
	if tx.dialect == MySQL {
		verb += " AND NO CHAIN NO RELEASE" // whatever completion_type says
	}
	_, err := tx.conn.ExecContext(ctx, verb)
	return err
}

// rollback discards a connection that may still be in a transaction, where the
// user's next writes would be lost.
func (tx Tx) rollback(ctx context.Context) {
	ctx = context.WithoutCancel(ctx)
	// SQLite has no network to stall, and its connection is worth keeping: it carries
	// the user's PRAGMAs, and perhaps the whole database.
	if tx.dialect != SQLite {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, await.WindDown)
		defer cancel()
	}
	if err := tx.end(ctx, "ROLLBACK"); err != nil && !strings.Contains(err.Error(), "no transaction is active") {
		_ = tx.conn.Raw(func(any) error { return driver.ErrBadConn })
	}
}

// synced runs f with SQLite syncing each commit to disk. Some drivers default to
// less, and a commit that is lost with the power would be granted again.
func (tx Tx) synced(ctx context.Context, f func() error) error {
	const full = 2
	var level int
	if err := tx.QueryRow(ctx, "PRAGMA synchronous").Scan(&level); err != nil {
		return err
	}
	if level >= full {
		return f()
	}
	set := func(level int) error {
		_, err := tx.Exec(context.WithoutCancel(ctx), fmt.Sprint("PRAGMA synchronous = ", level))
		return err
	}
	if err := set(full); err != nil {
		return err
	}
	defer set(level) //nolint:errcheck // A failure leaves the connection safer than it was.
	return f()
}

// Exec runs a statement and returns the number of rows that it changed. MySQL
// may or may not count a row that was set to the values that it had.
func (tx Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	result, err := tx.conn.ExecContext(ctx, tx.dialect.bind(query), args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// QueryRow runs a query for one row.
func (tx Tx) QueryRow(ctx context.Context, query string, args ...any) *sql.Row {
	return tx.conn.QueryRowContext(ctx, tx.dialect.bind(query), args...)
}

// Query calls scan for each row of a query.
func (tx Tx) Query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.conn.QueryContext(ctx, tx.dialect.bind(query), args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
