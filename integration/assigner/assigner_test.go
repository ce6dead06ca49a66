package assigner_test

import (
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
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

func TestManyGoroutinesGetDistinctIncreasingIDs(t *testing.T) {
	const goroutines, each = 64, 1 << 14
	g := open(t, testdb.New(t, testdb.SQLite).Open(t))
	all := make([]sqltype.ID, goroutines*each)
	var calling sync.WaitGroup
	calling.Add(goroutines)
	for i := range goroutines {
		go func() {
			defer calling.Done()
			mine := all[i*each:][:each]
			for j := 0; j < each; {
				var err error
				if n := min(i%4*9, each-j); n > 0 && j%2 == 1 {
					err, j = g.Fill(t.Context(), mine[j:j+n]), j+n
				} else {
					mine[j], err = g.Next(t.Context())
					j++
				}
				if err != nil {
					t.Error(err)
					return
				}
			}
			if !slices.IsSorted(mine) {
				t.Error("a goroutine's IDs do not increase")
			}
		}()
	}
	calling.Wait()
	slices.Sort(all)
	if distinct := len(slices.Compact(all)); distinct != goroutines*each {
		t.Errorf("%d of %d IDs are distinct", distinct, goroutines*each)
	}
}

func TestNextAndFillAllocateNothing(t *testing.T) {
	g, ctx, ids := open(t, testdb.New(t, testdb.SQLite).Open(t)), t.Context(), make([]sqltype.ID, 100)
	for name, call := range map[string]func(){
		"a busy Next":  func() { _, _ = g.Next(ctx) },
		"a quiet Next": func() { g.Status(); _, _ = g.Next(ctx) }, // Status shuts the fast path.
		"Fill":         func() { _ = g.Fill(ctx, ids) },
	} {
		if n := testing.AllocsPerRun(1000, call); n != 0 {
			t.Errorf("%s allocates %v times", name, n)
		}
	}
}

func TestTheLayoutIsPinnedPerNamespace(t *testing.T) {
	later := snowflake.Twitter()
	later.Epoch = time.Date(2020, 1, 1, 8, 0, 0, 0, time.FixedZone("", 8*3600))
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		open(t, db, assigner.WithNamespace("a"))
		for _, same := range []string{"a", " a\r\n"} {
			_, err := assigner.Open(t.Context(), db, assigner.WithNamespace(same), assigner.WithLayout(later))
			if wantError(t, err, "2010-11-04T01:42:54.657Z", "2020-01-01T00:00:00Z"); !errors.Is(err, assigner.ErrLayoutMismatch) {
				t.Errorf("%v is not ErrLayoutMismatch", err)
			}
		}
		for _, other := range []string{"A", "á", "a'; -- ?", strings.Repeat("雪", 42)} {
			open(t, db, assigner.WithNamespace(other), assigner.WithLayout(later))
		}
	})
}

func TestWorkersShowsWhoHoldsWhat(t *testing.T) {
	layout := snowflake.Twitter()
	layout.DatacenterBits, layout.WorkerBits = 5, 5
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db, table := d.Open(t), assigner.WithTable("Order")
		_, err := assigner.Workers(t.Context(), db, table)
		wantError(t, err, "Order: ")

		at := func(datacenter, worker int) *assigner.Generator {
			g := open(t, db, table, assigner.WithLayout(layout), assigner.WithDatacenter(datacenter), assigner.WithWorkers(worker, worker))
			if p := layout.Decode(next(t, g)); p.Datacenter != datacenter || p.Worker != worker {
				t.Errorf("an ID of datacenter %d, worker %d is %+v", datacenter, worker, p)
			}
			return g
		}
		start := time.Now().Truncate(time.Millisecond).Add(-time.Millisecond)
		at(2, 31)
		at(1, 31).Close()

		roster, err := assigner.Workers(t.Context(), db, table)
		if err != nil || len(roster.Workers) != 2 || roster.Layout.String() != layout.String() {
			t.Fatalf("Workers = %+v, %v", roster, err)
		}
		host, _ := os.Hostname()
		for i, state := range []assigner.WorkerState{assigner.Released, assigner.Held} {
			w := roster.Workers[i]
			if w.State != state || w.Datacenter != i+1 || w.Worker != 31 || w.Host != host || w.PID != os.Getpid() ||
				w.Claimed.Before(start) || w.Renewed.After(roster.Now) || w.Until.After(roster.Now) != (state == assigner.Held) {
				t.Errorf("at %v the %s worker is %+v", roster.Now, state, w)
			}
		}
	})
}

func TestSchemaIsAllThatWithoutCreateNeeds(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db, table := d.Open(t), assigner.WithTable("leases")
		_, err := assigner.Open(t.Context(), db, table, assigner.WithoutCreate())
		wantError(t, err, "leases", "assigner.Schema")

		ddl, err := assigner.Schema(string(d.Kind), table)
		if err != nil {
			t.Fatal(err)
		}
		testdb.Exec(t, db, ddl...)
		next(t, open(t, db, table, assigner.WithoutCreate(), assigner.WithDialect(d.Driver())))
	})
}

// lines sends each line of a log to a channel.
type lines chan string

func (l lines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func TestADeletedRecordIsReportedAndReplaced(t *testing.T) {
	testdb.EachServer(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		db, log := d.Open(t), make(lines, 100)
		g := open(t, db, assigner.WithLease(2*time.Second), assigner.WithLogger(slog.New(slog.NewTextHandler(log, nil))))
		before := next(t, g)
		testdb.Exec(t, db, "DELETE FROM firn_workers")
		for _, want := range []string{"was deleted", "leased a new worker"} {
			for line := ""; !strings.Contains(line, want); {
				select {
				case line = <-log:
				case <-time.After(time.Minute):
					t.Fatalf("%q was not logged", want)
				}
			}
		}
		roster, err := assigner.Workers(t.Context(), db)
		if after := next(t, g); err != nil || after <= before || len(roster.Workers) != 1 ||
			roster.Workers[0].Worker != snowflake.Twitter().Decode(after).Worker {
			t.Errorf("%d came after %d, with the roster %+v, %v", after, before, roster, err)
		}
	})
}

func TestARunningGeneratorReportsDroppedTables(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		db := d.Open(t)
		g := open(t, db, assigner.WithLease(2*time.Second), assigner.WithLogger(slog.New(slog.DiscardHandler)))
		before, dropped := next(t, g), time.Now()
		testdb.Exec(t, db, "DROP TABLE firn_workers_layout", "DROP TABLE firn_workers")

		var err error
		if d.Kind == testdb.SQLite { // Renewals go to the lease file.
			err = g.Close()
		} else {
			testdb.Await(t, "several failures", func() bool { return g.Status().Failures > 6 })
			err = g.Status().Err
		}
		if err == nil || !strings.Contains(err.Error(), "firn_workers") || !strings.Contains(err.Error(), "assigner.Schema") {
			t.Errorf("the generator reports %v", err)
		}
		if _, err := assigner.Workers(t.Context(), db); err == nil {
			t.Error("a table was created again")
		}
		if d.Kind == testdb.SQLite {
			return
		}

		ddl, err := assigner.Schema(string(d.Kind))
		testdb.Exec(t, db, ddl...)
		testdb.Await(t, "a new lease", func() bool { return g.Status().Healthy && g.Status().Err == nil })
		if after := next(t, g); err != nil || after <= before || snowflake.Twitter().Decode(after).Time.Sub(dropped) < 3*time.Second {
			t.Errorf("after a drop at %v came %d, %v", dropped, after, err)
		}
	})
}
