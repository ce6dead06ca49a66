package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/segment"
)

// connectTimeout bounds the first contact with a server.
const connectTimeout = 15 * time.Second

// Access is what a command may do to a store.
type Access int

// The kinds of access, each allowing more than the last.
const (
	Read   Access = iota
	Write         // to a store that exists
	Create        // even a SQLite file
)

// A Store is an open connection to a store of any kind.
type Store struct {
	// DB is nil unless the store is a SQL database.
	DB      *sql.DB
	Dialect sqldb.Dialect

	// These two are for the other kinds. Leases are opened only when they are needed,
	// because opening can write; a nil result is a store that was never used.
	leases   func(context.Context) (assigner.Store, error)
	counters segment.Store

	close func()
}

var connectors = map[string]func(context.Context, url.URL, Access) (*Store, error){
	"sqlite":   connectSQLite,
	"mysql":    connectMySQL,
	"mariadb":  connectMySQL,
	"postgres": connectPostgres, "postgresql": connectPostgres,
	"redis": connectRedis, "rediss": connectRedis,
	"zk":    connectZooKeeper,
	"nacos": connectNacos,
}

// Open connects to a store. ctx bounds Open only.
func Open(ctx context.Context, a Address, access Access) (*Store, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s, err := connectors[a.url.Scheme](ctx, a.url, access)
	if err != nil {
		return nil, fmt.Errorf("open %v: %w", a, err)
	}
	return s, nil
}

// Close closes the connection, unless s is nil. Close the generators first.
func (s *Store) Close() {
	if s != nil {
		s.close()
	}
}

// Lease opens a generator of snowflakes.
func (s *Store) Lease(ctx context.Context, opts ...assigner.Option) (*assigner.Generator, error) {
	if s.DB != nil {
		return assigner.Open(ctx, s.DB, append(opts, assigner.WithDialect(string(s.Dialect)))...)
	}
	leases, err := s.leases(ctx)
	if err != nil {
		return nil, err
	}
	return assigner.OpenStore(ctx, leases, opts...)
}

// Reserve takes IDs for n rows, and returns the SQL expression that gives them.
func (s *Store) Reserve(ctx context.Context, n int64, opts ...assigner.Option) (string, error) {
	if s.DB != nil {
		return assigner.Reserve(ctx, s.DB, n, append(opts, assigner.WithDialect(string(s.Dialect)))...)
	}
	leases, err := s.leases(ctx)
	if err != nil {
		return "", err
	}
	return assigner.StoreReserve(ctx, leases, n, opts...)
}

// Roster lists the workers. A store that Firn has never used has none, and no layout.
func (s *Store) Roster(ctx context.Context, opts ...assigner.Option) (assigner.Roster, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if s.DB != nil {
		return s.sqlRoster(ctx, opts)
	}
	leases, err := s.leases(ctx)
	if err != nil || leases == nil {
		return assigner.Roster{Now: time.Now().UTC()}, err
	}
	return assigner.StoreWorkers(ctx, leases, opts...)
}

func (s *Store) sqlRoster(ctx context.Context, opts []assigner.Option) (assigner.Roster, error) {
	roster, err := assigner.Workers(ctx, s.DB, append(opts, assigner.WithDialect(string(s.Dialect)))...)
	if !sqldb.IsMissingTable(err) {
		return roster, err
	}
	db, err := sqldb.Open(ctx, s.DB, s.Dialect)
	if err != nil {
		return roster, err
	}
	roster.Now, err = db.Clock(ctx)
	roster.Now = roster.Now.UTC()
	return roster, err
}

// Counters returns the store's counters. The options are those about SQL tables.
func (s *Store) Counters(opts ...segment.Option) (segment.Store, error) {
	switch {
	case s.DB != nil:
		return segment.NewSQLStore(s.DB, append(opts, segment.WithDialect(string(s.Dialect)))...)
	case s.counters == nil:
		return nil, ErrNoCounters
	case len(opts) > 0:
		return nil, errors.New("only a SQL database has tables of counters")
	}
	return s.counters, nil
}

// ErrNoCounters means that the store is of a kind that keeps only leases.
var ErrNoCounters = errors.New("counters need a SQL database or Redis; name one with --segment-store")
