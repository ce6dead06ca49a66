package segment

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/sqldb"
)

// NewSQLStore returns the table of counters in db, for [OpenMasters], [Create] and
// listing. It takes [WithTable], [WithDialect], [WithoutCreate], [WithLeafTable] and
// [WithTinyIDTable]. It does not use the database, which may be down; the table is
// created with its first counter.
func NewSQLStore(db *sql.DB, opts ...Option) (store Store, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	tableOnly := unstated
	if tableOnly.sql = cfg.sql; cfg != tableOnly {
		return nil, errors.New("NewSQLStore takes only the options about SQL tables")
	}
	return newSQLStore(db, cfg.sql)
}

// sqlStore puts off its first query, so that a generator can open while one of its
// masters is down.
type sqlStore struct {
	pool  *sql.DB
	cfg   sqlConfig
	found atomic.Pointer[backend]
}

// A backend is where an sqlStore turned out to keep its counters.
type backend struct {
	Store
	db *sqldb.DB
}

func newSQLStore(pool *sql.DB, cfg sqlConfig) (Store, error) {
	if err := arg.NotNil("the *sql.DB", pool); err != nil {
		return nil, err
	}
	return &sqlStore{pool: pool, cfg: cfg}, nil
}

func (s *sqlStore) connect(ctx context.Context) (*backend, error) {
	if b := s.found.Load(); b != nil {
		return b, nil
	}
	db, err := sqldb.Open(ctx, s.pool, s.cfg.Dialect)
	if err != nil {
		return nil, err
	}
	table := &sqlTable{format: s.cfg.format(), db: db, mustExist: s.cfg.MustExist, foreign: s.cfg.foreign != nil}
	if table.table, err = db.Locate(ctx, table.table); err != nil {
		return nil, err
	}
	b := &backend{table, db}
	switch {
	case db.InMemory():
		b.Store, err = inMemory(ctx, table)
	case !table.foreign && db.Dialect != sqldb.SQLite:
		b.Store, err = newServerTable(ctx, table)
	}
	if err != nil {
		return nil, err
	}
	s.found.Store(b)
	return b, nil
}

// connected runs f once the store has found its backend.
func connected[T any](ctx context.Context, s *sqlStore, f func(*backend) (T, error)) (result T, err error) {
	b, err := s.connect(ctx)
	if err != nil {
		return result, err
	}
	return f(b)
}

func (s *sqlStore) Get(ctx context.Context, name string) (Counter, error) {
	return connected(ctx, s, func(b *backend) (Counter, error) { return b.Get(ctx, name) })
}

func (s *sqlStore) List(ctx context.Context) ([]Counter, error) {
	return connected(ctx, s, func(b *backend) ([]Counter, error) { return b.List(ctx) })
}

func (s *sqlStore) Create(ctx context.Context, c Counter) error {
	if s.cfg.foreign != nil {
		return fmt.Errorf("%w, and Firn adds no rows to table %s; insert one", ErrNotFound, s.cfg.format().table)
	}
	_, err := connected(ctx, s, func(b *backend) (Counter, error) { return c, b.Create(ctx, c) })
	return err
}

func (s *sqlStore) Advance(ctx context.Context, name string, floor, n int64) (Counter, error) {
	return connected(ctx, s, func(b *backend) (Counter, error) { return b.Advance(ctx, name, floor, n) })
}

func (s *sqlStore) AdvanceOrJump(ctx context.Context, r Request) (Grant, error) {
	return connected(ctx, s, func(b *backend) (Grant, error) { return advanceOrJump(ctx, b.Store, r) })
}

func (s *sqlStore) Now(ctx context.Context) (time.Time, error) {
	return connected(ctx, s, func(b *backend) (time.Time, error) { return b.db.Clock(ctx) })
}

// Defaults asks for larger ranges on a SQLite file, where a transaction cannot use more
// IDs than are buffered.
func (s *sqlStore) Defaults() Defaults {
	d := Defaults{ExistingCounter: s.cfg.foreign != nil}
	if s.onSQLiteFile() {
		d.Step = sqliteStep
	}
	return d
}

// Diagnose looks for the caller's own transaction, which no driver's error would point to.
func (s *sqlStore) Diagnose() string {
	const advice = "take a large transaction's IDs with Fill before it begins, or buffer more with WithStep"
	if limit, full := sqldb.Full(s.pool); full {
		return fmt.Sprintf("all %d of the pool's connections are in use; if transactions hold them, allow more, %s", limit, advice)
	}
	if s.onSQLiteFile() {
		return "SQLite is locked, perhaps by the caller's own transaction; " + advice
	}
	return ""
}

// idleCheck returns nil unless a master is a SQLite file, and then a function that reports
// whether the application is in no transaction there.
func (ms masters) idleCheck() func() bool {
	for _, m := range ms {
		if s, ok := m.counter.store.(*sqlStore); ok && s.onSQLiteFile() {
			return s.found.Load().db.Idle
		}
	}
	return nil
}

func (s *sqlStore) onSQLiteFile() bool {
	b := s.found.Load()
	return b != nil && b.db.Dialect == sqldb.SQLite && !b.db.InMemory()
}
