package assigner

import (
	"context"
	"database/sql"
	"fmt"
	"math"

	"github.com/firnid/firn/assigner/internal/mint"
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
func Open(ctx context.Context, db *sql.DB, opts ...Option) (*Generator, error) {
	return onSQL(ctx, db, opts, startOnHost)
}

// OpenStore is [Open] on any other store. It can also return [ErrNotDurable].
func OpenStore(ctx context.Context, store Store, opts ...Option) (*Generator, error) {
	return onStore(ctx, store, opts, startOnHost)
}

// NewSQLStore returns the [Store] that [Open] leases from, for a wrapper or for
// package storetest. Unless the database is in memory, it is a [FailoverStore].
// Of the options, it uses those that describe the tables. On SQLite a wrapper hides the
// lease file, so renewals then write to the application's file.
func NewSQLStore(ctx context.Context, db *sql.DB, opts ...Option) (Store, error) {
	return onSQL(ctx, db, opts, func(_ context.Context, store Store, _ config) (Store, error) { return store, nil })
}

// An operation is the work of an exported function, on either kind of store.
type operation[T any] func(context.Context, Store, config) (T, error)

func onSQL[T any](ctx context.Context, db *sql.DB, opts []Option, run operation[T]) (result T, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return result, err
	}
	store, err := openSQL(ctx, db, cfg.sql)
	if err != nil {
		return result, err
	}
	return run(ctx, store, cfg)
}

func onStore[T any](ctx context.Context, store Store, opts []Option, run operation[T]) (result T, err error) {
	defer wrap(&err)
	cfg, err := newStoreConfig(store, opts)
	if err != nil {
		return result, err
	}
	return run(ctx, store, cfg)
}

func startOnHost(ctx context.Context, store Store, cfg config) (*Generator, error) {
	return start(ctx, newHost(), store, cfg)
}

func start(ctx context.Context, sys system, store Store, cfg config) (*Generator, error) {
	g := &Generator{
		cfg:     cfg,
		sys:     sys,
		wake:    make(chan struct{}, 1),
		stopped: make(chan struct{}),
		minter:  mint.New(cfg.layout, sys.random(math.MaxInt64)),
		clock:   clock{epoch: cfg.layout.Epoch, maxSkew: cfg.maxSkew},
		changed: make(chan struct{}),
	}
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
