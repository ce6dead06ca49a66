package sqlitetest

import (
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// keep takes a connection for good, so that Firn never gets its turn.
func keep(t *testing.T, pool *sql.DB) *sql.Conn {
	t.Helper()
	kept, err := pool.Conn(t.Context())
	check(t, err)
	t.Cleanup(func() { kept.Close() })
	return kept
}

func TestALeaseIsRenewedBesideAKeptConnection(t *testing.T) {
	t.Parallel()
	pool, _ := Open(t, "sqlite3", "WAL")
	leased, err := assigner.Open(t.Context(), pool, assigner.WithLease(6*time.Second))
	check(t, err)
	defer leased.Close()
	kept := keep(t, pool)
	testdb.Await(t, "a renewal", func() (renewed bool) {
		if s := leased.Status(); s.Err != nil && s.Healthy {
			t.Fatalf("a renewal that was only put off counts as a failure: %v", s.Err)
		}
		check(t, kept.QueryRowContext(t.Context(), wasRenewed).Scan(&renewed))
		return renewed
	})
}

// The renewer stops waiting just when its call runs out of time, so either can come first.
func TestAWriteThatRunsOutOfTimeInTheQueueIsOnlyPutOff(t *testing.T) {
	pool, _ := Open(t, "sqlite3", "WAL")
	write := writer(t, pool)
	keep(t, pool)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	var asked atomic.Bool
	err := write(sqldb.Deferrable(ctx, func() bool { return !asked.Swap(true) || ctx.Err() == nil }))
	if !errors.Is(err, sqldb.ErrDeferred) {
		t.Errorf("got %v", err)
	}
}

// A refill that waited for an empty buffer could meet the caller's own transaction.
func TestACounterIsRefilledInTimeBesideAKeptConnection(t *testing.T) {
	t.Parallel()
	const step = 100
	pool, _ := Open(t, "sqlite3", "WAL")
	counter, err := segment.Open(t.Context(), pool, "orders", segment.WithStep(step))
	check(t, err)
	defer counter.Close()
	keep(t, pool)
	check(t, counter.Fill(t.Context(), make([]sqltype.ID, step*3/4)))
	testdb.Await(t, "a refill", func() bool { return counter.Status().Reserve > step })
}
