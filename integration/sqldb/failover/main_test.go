// Package failover_test tests Firn's use of a pool on clusters, through promotions and restores.
package failover_test

import (
	"database/sql"
	"log/slog"
	"strings"
	"testing"

	_ "github.com/lib/pq" // registers "postgres"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/sqldb"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	testdb.Main(m)
}

const createTable = "CREATE TABLE t (n BIGINT PRIMARY KEY)"

func open(t *testing.T, pool *sql.DB) *sqldb.DB {
	t.Helper()
	db, err := sqldb.Open(t.Context(), pool, "")
	check(t, err)
	return db
}

func openLibPQ(t *testing.T, d testdb.Database) *sql.DB {
	t.Helper()
	pool, err := sql.Open("postgres", d.DSN)
	check(t, err)
	t.Cleanup(func() { pool.Close() })
	return pool
}

func count(t *testing.T, d testdb.Database) (n int) {
	t.Helper()
	check(t, d.Open(t).QueryRow("SELECT COUNT(*) FROM t").Scan(&n))
	return n
}

// together runs f(0) to f(n-1) at once, and fails the test at their errors.
func together(t *testing.T, n int, f func(i int) error) {
	t.Helper()
	check(t, await.Each(n, f))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error that says %q", err, text)
	}
}
