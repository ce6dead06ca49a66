package failover_test

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/segment"
)

func TestWriteSucceedsOnlyOnceTheSynchronousStandbyHasIt(t *testing.T) {
	t.Parallel()
	const waiting = " FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
	p := testdb.StartPair(t, testdb.Postgres, testdb.Sync)
	d := p.New(t)
	testdb.Exec(t, d.Open(t), createTable)
	var n int

	for name, c := range map[string]struct {
		pool      *sql.DB
		interrupt func(cancel func())
	}{
		"lib/pq's context ends":             {openLibPQ(t, d), func(cancel func()) { cancel() }},
		"the session has asynchronous ones": {d.With("synchronous_commit", "off").Open(t), func(cancel func()) { cancel() }},
		"an operator cancels": {d.Open(t), func(func()) {
			time.Sleep(time.Second)
			p.Primary.Exec(t, "SELECT pg_cancel_backend(pid)"+waiting)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			db := open(t, c.pool)
			insert := func(ctx context.Context) error {
				return db.Write(ctx, func(tx sqldb.Tx) error {
					n++
					_, err := tx.Exec(ctx, "INSERT INTO t VALUES (?)", n)
					return err
				})
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			p.Lag()
			defer p.CatchUp(t)
			defer p.Resume()
			result, admin := make(chan error, 1), d.As("postgres", "").Open(t)
			go func() { result <- insert(ctx) }()
			testdb.Await(t, "the commit to wait", func() bool {
				return len(result) > 0 || admin.QueryRow("SELECT pid"+waiting).Scan(new(int)) == nil
			})
			if c.interrupt(cancel); <-result == nil {
				t.Error("a write that the standby does not have succeeded")
			}
			p.Resume()
			testdb.Await(t, "a write to succeed", func() bool { return insert(t.Context()) == nil })
		})
	}
}

// The pool's connections all still lead to the old primary, which is read-only.
func TestSwitchOverHealsWithTheNextWrite(t *testing.T) {
	t.Parallel()
	for _, kind := range []testdb.Kind{testdb.Postgres, testdb.MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			ctx, p := t.Context(), testdb.StartPair(t, kind, testdb.Async)
			d := p.New(t)
			leasePool, counterPool := d.Open(t), d.Open(t)
			leased, err := assigner.Open(ctx, leasePool, assigner.WithLease(time.Hour))
			check(t, err)
			counter, err := segment.Open(ctx, counterPool, "orders", segment.WithoutCache())
			check(t, err)
			defer counter.Close()
			before, err := counter.Next(ctx)
			check(t, err)
			fillIdle(t, leasePool, 10)
			fillIdle(t, counterPool, 10)

			p.SwitchOver(t)
			check(t, leased.Close())
			if after, err := counter.Next(ctx); err != nil || after <= before {
				t.Errorf("after %d came %d, %v", before, after, err)
			}
		})
	}
}

func fillIdle(t *testing.T, pool *sql.DB, n int) {
	t.Helper()
	pool.SetMaxIdleConns(n)
	for range n {
		conn, err := pool.Conn(t.Context())
		check(t, err)
		defer conn.Close()
	}
}
