package assigner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/sqldb"
)

// sqlStore is a Store on the user's database.
type sqlStore struct {
	db               *sqldb.DB
	workers, layouts string // the tables, quoted
}

// inMemory holds the stores of in-memory SQLite databases, by identity and table.
// Nothing tells when such a database is gone, so an entry lasts as long as the process.
var inMemory sync.Map

func openSQL(ctx context.Context, pool *sql.DB, cfg sqlConfig) (Store, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return await.Call(ctx, func() (Store, error) { return newSQLStore(ctx, pool, cfg) })
}

func newSQLStore(ctx context.Context, pool *sql.DB, cfg sqlConfig) (Store, error) {
	db, err := sqldb.Open(ctx, pool, cfg.dialect)
	if err != nil {
		return nil, err
	}
	workers, layouts := cfg.tables(db.Dialect)
	if db.Memory != "" {
		store, _ := inMemory.LoadOrStore(db.Memory+string(workers.name), newMemoryStore())
		return store.(Store), nil
	}
	for _, t := range []table{workers, layouts} {
		if cfg.mustExist {
			err = db.Probe(ctx, t.name, t.columns)
		} else {
			err = db.Ensure(ctx, t.name, t.columns, t.ddl)
		}
		if err != nil {
			return nil, fmt.Errorf("%w (assigner.Schema returns the tables' DDL)", err)
		}
	}
	return &sqlStore{db, db.QuoteTable(workers.name), db.QuoteTable(layouts.name)}, nil
}

// bounded keeps a silent server from holding the caller. SQLite is waited for: its
// busy timeout ends the wait, and each further try would only take another
// connection to queue for the same lock.
func bounded[T any](ctx context.Context, s *sqlStore, call func() (T, error)) (T, error) {
	if s.db.Dialect == sqldb.SQLite {
		return call()
	}
	return await.Call(ctx, call)
}

func (s *sqlStore) Now(ctx context.Context) (time.Time, error) {
	return bounded(ctx, s, func() (time.Time, error) { return s.db.Clock(ctx) })
}

func (s *sqlStore) Layout(ctx context.Context, namespace string) (string, error) {
	layout, err := bounded(ctx, s, func() (layout string, err error) {
		err = s.db.Read(ctx, func(tx sqldb.Tx) error {
			return tx.QueryRow(ctx, "SELECT layout FROM "+s.layouts+" WHERE namespace = ?", namespace).Scan(&layout)
		})
		return layout, err
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err == nil && layout == "":
		return "", fmt.Errorf("the layout record of namespace %q is damaged: it is empty", namespace)
	}
	return layout, err
}

func (s *sqlStore) Pin(ctx context.Context, namespace, layout string) error {
	_, err := s.write(ctx, "INSERT INTO "+s.layouts+" (namespace, layout) VALUES (?, ?)"+s.db.OrNothing("namespace"), namespace, layout)
	return err
}

func (s *sqlStore) List(ctx context.Context, namespace string) ([]Record, error) {
	return s.read(ctx, "namespace = ?", namespace)
}

func (s *sqlStore) Get(ctx context.Context, namespace string, worker int) (Record, bool, error) {
	records, err := s.read(ctx, "namespace = ? AND worker = ?", namespace, worker)
	if err != nil || len(records) == 0 {
		return Record{}, false, err
	}
	return records[0], true, nil
}

func (s *sqlStore) Create(ctx context.Context, namespace string, r Record) error {
	_, err := s.write(ctx, "INSERT INTO "+s.workers+" (namespace, "+workerColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)"+s.db.OrNothing("worker"),
		namespace, r.Worker, r.Owner, r.Until, r.Host, r.PID, toMillis(r.Claimed), toMillis(r.Renewed))
	return err
}

// Swap can trust the row count on MySQL because every swap changes Owner or Until.
func (s *sqlStore) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	n, err := s.write(ctx, "UPDATE "+s.workers+" SET owner = ?, until_tick = ?, host = ?, pid = ?, claimed_ms = ?, renewed_ms = ?"+
		" WHERE namespace = ? AND worker = ? AND owner = ? AND until_tick = ?",
		next.Owner, next.Until, next.Host, next.PID, toMillis(next.Claimed), toMillis(next.Renewed),
		namespace, old.Worker, old.Owner, old.Until)
	return err == nil && n == 1, err
}

func (s *sqlStore) write(ctx context.Context, statement string, args ...any) (int64, error) {
	return bounded(ctx, s, func() (rows int64, err error) {
		deadline := time.Now().Add(250 * time.Millisecond)
		err = s.db.WriteBetween(ctx, func() bool { return time.Now().Before(deadline) }, func(tx sqldb.Tx) error {
			rows, err = tx.Exec(ctx, statement, args...)
			return err
		})
		return rows, err
	})
}

func (s *sqlStore) read(ctx context.Context, where string, args ...any) ([]Record, error) {
	return bounded(ctx, s, func() ([]Record, error) { return s.query(ctx, where, args) })
}

func (s *sqlStore) query(ctx context.Context, where string, args []any) (records []Record, err error) {
	scan := func(rows *sql.Rows) error {
		var r Record
		var claimed, renewed int64
		if err := rows.Scan(&r.Worker, &r.Owner, &r.Until, &r.Host, &r.PID, &claimed, &renewed); err != nil {
			return fmt.Errorf("a record in %s is damaged: %w", s.workers, err)
		}
		r.Claimed, r.Renewed = fromMillis(claimed), fromMillis(renewed)
		records = append(records, r)
		return nil
	}
	err = s.db.Read(ctx, func(tx sqldb.Tx) error {
		records = nil
		return tx.Query(ctx, scan, "SELECT "+workerColumns+" FROM "+s.workers+" WHERE "+where, args...)
	})
	return records, err
}

// Times are stored as Unix milliseconds, which no time zone or DSN can change. The
// zero Time is stored as 0.

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
