package segment

import (
	"database/sql"
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if dsn := os.Getenv(dsnVariable); dsn != "" {
		issueUntilKilled(os.Args[1], dsn, os.Args[2] == "uncached")
	}
	testdb.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, db *sql.DB, name string, opts ...segment.Option) *segment.Generator {
	t.Helper()
	g, err := segment.Open(t.Context(), db, name, opts...)
	check(t, err)
	t.Cleanup(func() { g.Close() })
	return g
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
