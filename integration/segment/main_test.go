package segment

import (
	"database/sql"
	"log/slog"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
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
