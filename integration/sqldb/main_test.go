// Package sqldb_test tests what leases and counters share: the way in which Firn
// uses a pool, on real servers.
package sqldb_test

import (
	"database/sql"
	"log/slog"
	"strings"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/sqldb"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	testdb.Main(m)
}

func open(t *testing.T, pool *sql.DB) *sqldb.DB {
	t.Helper()
	db, err := sqldb.Open(t.Context(), pool, "")
	check(t, err)
	return db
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
