package assigner_test

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func open(t *testing.T, db *sql.DB, opts ...assigner.Option) *assigner.Generator {
	t.Helper()
	g, err := assigner.Open(t.Context(), db, opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return g
}

func next(t *testing.T, g *assigner.Generator) sqltype.ID {
	t.Helper()
	id, err := g.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v; want one with %q", err, part)
		}
	}
}

func TestIDsCarryTheTimeAndIncreaseAcrossARestart(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		var last sqltype.ID
		for range 10 {
			before := time.Now()
			g := open(t, db)
			id := next(t, g)
			parts := snowflake.Twitter().Decode(id)
			if id <= last || parts.Worker != g.Status().Worker || parts.Time.Before(before.Add(-time.Millisecond)) || parts.Time.After(time.Now()) {
				t.Fatalf("after %d came %d, which is %+v, on worker %d", last, id, parts, g.Status().Worker)
			}
			burst := make([]sqltype.ID, 100_000) // ahead of the clock
			if err := g.Fill(t.Context(), burst); err != nil {
				t.Fatal(err)
			}
			last = burst[len(burst)-1]
			if err := g.Close(); err != nil {
				t.Fatal(err)
			}
		}
	})
}
