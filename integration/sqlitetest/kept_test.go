package sqlitetest

import (
	"database/sql"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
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
