package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/firnid/firn/internal/await"
)

// Tx is an open transaction. Statements use ? for every argument, which is a string,
// an int or an int64.
//
// It is spelled in plain statements on one connection, because sql.Tx cannot do
// what is needed: its Commit takes no context and can hang on a stalled
// network, and it can say neither BEGIN IMMEDIATE nor COMMIT AND NO CHAIN.
type Tx struct {
	conn *sql.Conn
	db   *DB
}

// Read runs f in a transaction. A bare SELECT would see an old snapshot under
// autocommit=0, and a proxy may send it to a replica. f runs again after a conflict.
func (db *DB) Read(ctx context.Context, f func(Tx) error) error {
	if db.beside { // Opening would create the file, perhaps for an operator's account.
		if _, err := os.Stat(db.file); err != nil {
			return err
		}
	}
	return db.plain(ctx, f)
}

// plain runs f in a transaction with the session's own settings.
func (db *DB) plain(ctx context.Context, f func(Tx) error) error {
	begin := "BEGIN"
	if db.Dialect == MySQL {
		begin = "START TRANSACTION" // In MariaDB's Oracle mode, BEGIN starts a block.
	}
	// A node of a cluster may not have applied the others' writes yet.
	var catchUp setting
	switch {
	case db.galera && db.is("MariaDB"):
		begin = "SET STATEMENT wsrep_sync_wait = 1 FOR " + begin
	case db.galera:
		catchUp = setting{"SELECT @@session.wsrep_sync_wait", "SET SESSION wsrep_sync_wait = %s", "1"}
	case db.group:
		catchUp = setting{"SELECT @@session.group_replication_consistency", "SET SESSION group_replication_consistency = '%s'", "BEFORE"}
	}
	err := db.runWith(ctx, catchUp, f, begin)
	if err != nil && notRouted.MatchString(err.Error()) {
		return fmt.Errorf("%w; %w", err, ErrSharded)
	}
	return err
}

func (db *DB) runWith(ctx context.Context, s setting, f func(Tx) error, begin string) error {
	return db.use(ctx, func(tx Tx) error {
		return tx.with(ctx, s, func(tx Tx) error { return tx.run(ctx, f, begin) })
	})
}

// Write runs f in a transaction and commits it durably. f must write or lock a row
// before it reads it, or it can deadlock on MySQL under SERIALIZABLE. f runs again
// after a failure that is known to have written nothing.
func (db *DB) Write(ctx context.Context, f func(Tx) error) error {
	switch {
	case db.Dialect == MySQL: // Naming an isolation level fails under binlog_format=STATEMENT.
		return db.plain(ctx, f)
	case db.Dialect == Postgres:
		return db.use(ctx, func(tx Tx) error { return tx.writePostgres(ctx, f) })
	case db.local:
		return db.writeLocal(ctx, f)
	default:
		return db.runWith(ctx, setting{}, f, "BEGIN IMMEDIATE")
	}
}

// slowCommit is how long a COMMIT must wait before an operator can have noticed it.
const slowCommit = time.Second

var errCancelledCommit = errors.New("commit: its wait for a synchronous standby may have been cancelled")

// writePostgres distrusts a COMMIT that may have been cancelled. PostgreSQL answers
// it with success, although the standby does not have the write, and says so only in
// a warning that database/sql does not pass on.
func (tx Tx) writePostgres(ctx context.Context, f func(Tx) error) error {
	var committing time.Time
	// A serializable default would fail most concurrent writers. The timeout frees the
	// row's lock if this process is frozen before it commits.
	err := tx.run(ctx, func(tx Tx) error {
		defer func() { committing = time.Now() }()
		return f(tx)
	}, "BEGIN ISOLATION LEVEL READ COMMITTED",
		`SELECT set_config('synchronous_commit', 'on', true), set_config('idle_in_transaction_session_timeout', '5s', true)`)
	switch {
	case err != nil:
		return err
	case ctx.Err() != nil: // lib/pq sends a cancel request then.
		return fmt.Errorf("%w: %w", errCancelledCommit, ctx.Err())
	case time.Since(committing) < slowCommit:
		return nil
	}
	var standbys sql.NullString
	if err = tx.QueryRow(ctx, "SELECT current_setting('synchronous_standby_names', true)").Scan(&standbys); standbys.String != "" {
		return errCancelledCommit
	}
	return err
}

// run leaves the connection outside a transaction, or discards it.
func (tx Tx) run(ctx context.Context, f func(Tx) error, begin ...string) (err error) {
	defer func() {
		// SQLite says so if the application has begun one with a plain statement, which is not Firn's to end.
		if err != nil && !strings.Contains(err.Error(), "within a transaction") {
			tx.rollback(ctx)
		}
	}()
	if err := tx.execAll(ctx, begin...); err != nil {
		return unused(err)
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
	if tx.db.chains { // Only then: Vitess and OceanBase cannot parse this.
		verb += " AND NO CHAIN NO RELEASE"
	}
	return tx.execAll(ctx, verb)
}

// rollback ends a transaction in which the user's next writes would be lost.
func (tx Tx) rollback(ctx context.Context) {
	tx.putBack(ctx, func(ctx context.Context) error { return tx.end(ctx, "ROLLBACK") })
}

// A setting is a value that a session needs during one of Firn's calls, with the
// statements that read and write it. The zero setting changes nothing.
type setting struct{ read, write, value string }

// with runs f under s.
func (tx Tx) with(ctx context.Context, s setting, f func(Tx) error) error {
	if s == (setting{}) {
		return f(tx)
	}
	var old string
	if err := tx.QueryRow(ctx, s.read).Scan(&old); err != nil {
		return unused(err)
	}
	if err := tx.execAll(ctx, fmt.Sprintf(s.write, s.value)); err != nil {
		return err
	}
	defer tx.putBack(ctx, func(ctx context.Context) error { return tx.execAll(ctx, fmt.Sprintf(s.write, old)) })
	return f(tx)
}

// putBack undoes a change to the session even after ctx has ended, or discards the connection.
func (tx Tx) putBack(ctx context.Context, undo func(context.Context) error) {
	ctx = context.WithoutCancel(ctx)
	// SQLite has no network to stall, and its connection is worth keeping: it carries
	// the user's PRAGMAs, and perhaps the whole database.
	if !tx.db.local && !tx.db.InMemory() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, await.WindDown)
		defer cancel()
	}
	if err := undo(ctx); err != nil && !strings.Contains(err.Error(), "no transaction is active") {
		tx.discard()
	}
}

// discard closes the connection, so that it does not go back to the pool.
func (tx Tx) discard() { _ = tx.conn.Raw(func(any) error { return driver.ErrBadConn }) }

func (tx Tx) execAll(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := tx.conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Exec runs a statement and returns the number of rows that it changed. MySQL
// may or may not count a row that was set to the values that it had.
func (tx Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	query, args = tx.db.bind(query, args)
	result, err := tx.conn.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// QueryRow runs a query for one row.
func (tx Tx) QueryRow(ctx context.Context, query string, args ...any) *sql.Row {
	query, args = tx.db.bind(query, args)
	return tx.conn.QueryRowContext(ctx, query, args...)
}

// Query calls scan for each row of a query.
func (tx Tx) Query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	query, args = tx.db.bind(query, args)
	rows, err := tx.conn.QueryContext(ctx, query, args...)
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
