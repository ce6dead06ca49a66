package sqldb_test

import (
	"database/sql"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
)

// records opens an in-memory database, and returns Firn's stand-in for a table and
// the pool, which only the caller refers to.
func records(t *testing.T, dsn string, table sqldb.Table) (*[64]byte, *sql.DB) {
	t.Helper()
	pool, err := sql.Open("sqlite3", dsn)
	check(t, err)
	return sqldb.Shared(open(t, pool), table, func() *[64]byte { return new([64]byte) }), pool
}

func TestPoolsOfOneMemoryDatabaseShareItsRecords(t *testing.T) {
	const shared = "file:shared?mode=memory&cache=shared"
	for _, c := range []struct {
		dsn   string
		table sqldb.Table
		same  bool
	}{{shared, "t", true}, {shared, "Main.T", true}, {shared, "u", false}, {":memory:", "t", false}} {
		a, first := records(t, c.dsn, "t")
		b, second := records(t, c.dsn, c.table)
		var tables int
		check(t, first.QueryRow("SELECT COUNT(*) FROM sqlite_master").Scan(&tables))
		if (a == b) != c.same || tables != 0 {
			t.Errorf("%s, tables t and %s: the same records is %v, and %d tables were created", c.dsn, c.table, a == b, tables)
		}
		first.Close()
		second.Close()
	}
}

// A test of a restart keeps the database alive, and closes the application's pool.
func TestMemoryRecordsOutliveAPoolButDoNotPileUp(t *testing.T) {
	const dsn = "file:restarted?mode=memory&cache=shared"
	anchor := testdb.Database{Kind: testdb.SQLite, DSN: dsn}.Open(t)
	check(t, anchor.Ping())
	var pools, values atomic.Int64 // that have been collected
	use := func(dsn string) byte {
		value, pool := records(t, dsn, "t")
		defer pool.Close()
		runtime.AddCleanup(pool, func(int) { pools.Add(1) }, 0)
		if value[0]++; value[0] == 1 {
			runtime.AddCleanup(value, func(int) { values.Add(1) }, 0)
		}
		return value[0]
	}
	collect := func(n *atomic.Int64, want int64) {
		testdb.Await(t, fmt.Sprint(want, " to be collected"), func() bool { runtime.GC(); return n.Load() >= want })
		runtime.GC()
	}

	use(dsn)
	if collect(&pools, 1); use(dsn) != 2 {
		t.Error("the records were lost with the first pool")
	}
	collect(&pools, 2)
	for range 500 {
		use(":memory:")
	}
	collect(&values, 430)
	_, err := sqldb.Open(t.Context(), anchor, "")
	wantError(t, err, "keep that *sql.DB open")
}
