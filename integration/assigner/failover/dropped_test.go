package failover_test

import (
	"bytes"
	"log/slog"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

func TestNewTablesInADatabaseThatIsInUseStartAboveAFence(t *testing.T) {
	t.Parallel()
	const drop = "DROP TABLE firn_workers, firn_workers_layout"
	type site struct {
		testdb.Database
		fleets []*fleet
	}
	var sites []site
	for _, kind := range testdb.Servers {
		d := testdb.New(t, kind)
		pool := d.Open(t)
		testdb.Exec(t, pool, "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
		for range 2 { // as tests do in a new database
			g, err := assigner.Open(t.Context(), pool)
			check(t, err)
			if check(t, g.Close()); g.Status().Early != 0 {
				t.Errorf("in a new database on %s, timestamps are %v early", kind, g.Status().Early)
			}
			testdb.Exec(t, pool, drop)
		}
		s, store := site{d, withControl(t, "dropped", 1)}, sqlStore(t, d)
		for _, f := range s.fleets {
			f.batch = 4
			f.start(store)
		}
		sites = append(sites, s)
	}
	time.Sleep(62 * time.Second)

	for _, s := range sites {
		pool := s.Open(t)
		testdb.Exec(t, pool, drop)
		ddl, err := assigner.Schema(string(s.Kind)) // as the error of a running generator advises
		check(t, err)
		testdb.Exec(t, pool, ddl...)
		store := sqlStore(t, s.Database)
		for _, f := range s.fleets {
			f.batch = 250 // all of a tick, so that the control cannot miss
			f.succeed(store)
		}

		var log bytes.Buffer
		testdb.Exec(t, pool, drop)
		g, err := assigner.Open(t.Context(), pool, assigner.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		check(t, err)
		early := g.Status().Early
		if check(t, g.Close()); early == 0 || log.Len() > 0 {
			t.Errorf("on %s, timestamps are %v early, and the log is %q", s.Kind, early, &log)
		}

		if s.Kind == testdb.Postgres { // A test's helper may empty the tables of an old database.
			testdb.Exec(t, pool, "TRUNCATE firn_workers, firn_workers_layout")
			g, err := assigner.Open(t.Context(), pool)
			check(t, err)
			if check(t, g.Close()); g.Status().Early != 0 {
				t.Errorf("after TRUNCATE, timestamps are %v early", g.Status().Early)
			}
		}
	}
}
