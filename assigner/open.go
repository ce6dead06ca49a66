package assigner

import (
	"context"
	"database/sql"
	"fmt"
)

// Open leases a worker from a table in db, which may be MySQL, MariaDB, PostgreSQL
// or SQLite, and keeps the lease renewed until [Generator.Close]. It creates its
// two tables if they are missing, and changes no setting of the pool. Beside a SQLite
// file it keeps a lease file, whose name ends in "-firn".
//
// Just after a failover it takes a little over a second longer, to get above the fence.
//
// If every worker is taken, Open waits for a little over one lease (up to three,
// while other claimants keep winning) and returns [ErrNoFreeWorker]. It can also
// return [ErrLayoutMismatch], [ErrLayoutExhausted] and [ErrClockSkew]. ctx bounds
// Open only.
func Open(ctx context.Context, db *sql.DB, opts ...Option) (ids *Generator, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	store, err := openSQL(ctx, db, cfg.sql)
	if err != nil {
		return nil, err
	}
	return start(ctx, newHost(), store, cfg)
}

// OpenStore is [Open] on any other store. It can also return [ErrNotDurable].
func OpenStore(ctx context.Context, store Store, opts ...Option) (ids *Generator, err error) {
	defer wrap(&err)
	cfg, err := newStoreConfig(store, opts)
	if err != nil {
		return nil, err
	}
	return start(ctx, newHost(), store, cfg)
}

// NewSQLStore returns the [Store] that [Open] leases from, for a wrapper or for
// package storetest. Unless the database is in memory, it is a [FailoverStore].
// Of the options, it uses those that describe the tables. On SQLite a wrapper hides the
// lease file, so renewals then write to the application's file.
func NewSQLStore(ctx context.Context, db *sql.DB, opts ...Option) (store Store, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	return openSQL(ctx, db, cfg.sql)
}

func start(ctx context.Context, sys system, store Store, cfg config) (*Generator, error) {
	g := newGenerator(sys, cfg)
	store = withLeaseFile(store, cfg.namespace, cfg.layout)
	g.file, _ = store.(*leaseFile)
	r := newRenewer(g, store)
	if err := r.acquire(ctx); err != nil {
		if r.lease != nil { // It was waiting to get above a fence.
			_ = r.release()
		}
		return nil, err
	}
	// The renewer outlives ctx, and must not keep its values either.
	running, stop := context.WithCancel(context.Background())
	g.stop = stop
	sys.spawn(func() { r.run(running) })
	return g, nil
}

// wrap names the package in an error on its way out.
func wrap(err *error) {
	if *err != nil {
		*err = fmt.Errorf("assigner: %w", *err)
	}
}
