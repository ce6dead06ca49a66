package segment

import (
	"database/sql"
	"errors"
	"testing"

	_ "github.com/lib/pq"
	"go.uber.org/goleak"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func TestOtherDriversCountAndLeaveNoGoroutine(t *testing.T) {
	for driver, kind := range map[string]testdb.Kind{"postgres": testdb.Postgres, "sqlite": testdb.SQLite} {
		t.Run(driver, func(t *testing.T) {
			pool, err := sql.Open(driver, testdb.New(t, kind).DSN)
			check(t, err)
			defer pool.Close()
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())

			if _, err := segment.Open(t.Context(), pool, "orders", segment.WithExistingCounter()); !errors.Is(err, segment.ErrNotFound) {
				t.Errorf("with no table: %v", err)
			}
			g := open(t, pool, "orders", segment.WithStep(10))
			for want := sqltype.ID(1); want <= 1000; want++ {
				if id, err := g.Next(t.Context()); id != want {
					t.Fatalf("got %d, %v; want %d", id, err, want)
				}
			}
			check(t, g.Close())
		})
	}
}
