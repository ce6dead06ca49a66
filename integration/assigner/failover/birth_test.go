package failover_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// visitors are processes that use a lease and a counter, one after another.
type visitors struct {
	*testing.T
	seen    map[sqltype.ID]bool
	changes int // of server so far
	last    sqltype.ID
}

func newVisitors(t *testing.T) *visitors { return &visitors{T: t, seen: map[sqltype.ID]bool{}} }

// visit runs a process, and requires that it takes d for a new server or that it does not.
func (s *visitors) visit(what string, d testdb.Database, newServer bool) {
	s.Helper()
	ctx, pool, quiet := s.Context(), d.Open(s), slog.New(slog.DiscardHandler)
	defer pool.Close()
	g, err := assigner.Open(ctx, pool, assigner.WithLease(2*time.Second), assigner.WithLogger(quiet))
	check(s.T, err)
	counter, err := segment.Open(ctx, pool, "orders", segment.WithStep(100), segment.WithLogger(quiet))
	check(s.T, err)
	ids := make([]sqltype.ID, 500)
	check(s.T, errors.Join(counter.Fill(ctx, ids), counter.Close(), g.Close()))
	for _, id := range ids {
		if s.seen[id] {
			s.Fatalf("%s: ID %d repeats", what, id)
		}
		s.seen[id] = true
	}
	var fence string
	check(s.T, pool.QueryRow("SELECT owner FROM firn_workers WHERE namespace LIKE ' fence%'").Scan(&fence))
	var lease, changes int
	_, err = fmt.Sscanf(fence, "lease=%d changes=%d", &lease, &changes)
	check(s.T, err)
	if jumped := ids[0]-s.last > 500_000; jumped != newServer || changes > s.changes != newServer {
		s.Errorf("%s: the counter went from %d to %d, and the fence from %d changes to %d", what, s.last, ids[0], s.changes, changes)
	}
	s.last, s.changes = ids[0], changes
}

func TestABaseBackupThatIsStartedAsItIsRepeatsNothing(t *testing.T) {
	t.Parallel()
	server := testdb.Start(t, testdb.Postgres, testdb.Config{})
	d, s := server.New(t), newVisitors(t)
	fleets, store := withControl(t, "single", 1), sqlStore(t, d)
	for _, f := range fleets {
		f.start(store).stop()
	}
	s.visit("first", d, false)
	start := server.BaseBackup(t)
	s.visit("after the backup", d, false)
	for _, f := range fleets {
		f.start(store).work(t)
	}
	restored := d.Via(start().Addr)
	s.visit("on the backup", restored, true)
	s.visit("on the backup again", restored, false)
	for _, f := range fleets {
		f.succeed(sqlStore(t, restored))
	}
}

func TestAnOldPrimaryThatComesBackRepeatsNothing(t *testing.T) {
	t.Parallel()
	p := testdb.StartPair(t, testdb.Postgres, testdb.Async)
	d, s := p.New(t), newVisitors(t)
	s.visit("first", d, false)
	p.CatchUp(t)
	p.Failover(t)
	s.visit("on the replica", d, true)
	p.Primary.Restart(t)
	s.changes-- // The old primary knows nothing of that one.
	s.visit("on the old primary", p.OnPrimary(d), true)
}

func TestACleanRestartAndAnotherAccountAreNoFailover(t *testing.T) {
	t.Parallel()
	server := testdb.Start(t, testdb.Postgres, testdb.Config{})
	d, s := server.New(t), newVisitors(t)
	s.visit("first", d, false)
	testdb.Exec(t, d.Open(t), "REVOKE EXECUTE ON FUNCTION pg_control_system FROM PUBLIC", "REVOKE EXECUTE ON FUNCTION pg_walfile_name FROM PUBLIC",
		"CREATE USER weak", "CREATE USER weaker", "GRANT EXECUTE ON FUNCTION pg_walfile_name TO weak",
		"GRANT SELECT, INSERT, UPDATE ON ALL TABLES IN SCHEMA public TO weak, weaker")
	for range 2 {
		for _, user := range []string{"weak", "postgres", "weaker"} {
			s.visit(user, d.As(user, ""), false)
		}
		server.Stop(t)
		server.Restart(t)
	}
}

func TestOnAClusterARestoreIsAFailoverAndAnotherNodeIsNot(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) []*testdb.Server{
		"Galera":            func(t *testing.T) []*testdb.Server { nodes := testdb.StartGalera(t); return nodes[:] },
		"Group Replication": func(t *testing.T) []*testdb.Server { return testdb.StartGroup(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nodes, s := start(t), newVisitors(t)
			d := nodes[0].New(t)
			var pools []*sql.DB
			visitAll := func() {
				for _, node := range nodes {
					node.Await(t, "SELECT 1 FROM information_schema.schemata WHERE schema_name = '"+d.Name()+"'")
					s.visit("another node", d.Via(node.Addr), false)
					pools = append(pools, d.Via(node.Addr).Open(t))
				}
			}
			visitAll()
			if contend(t, pools) != nil { // A machine that stalls looks the same, but seldom twice.
				check(t, contend(t, pools))
			}

			restore := testdb.Dump(t, d)
			visitAll()
			time.Sleep(2 * time.Second) // A table must be two seconds newer.
			restore()
			s.visit("restored", d, true)
			visitAll()
		})
	}
}

// contend takes IDs from one counter on every node at once, each with a write of its own.
// It returns the errors of the calls that gave up waiting for their turn.
func contend(t *testing.T, pools []*sql.DB) error {
	var (
		running sync.WaitGroup
		seen    sync.Map
		starved = make([]error, len(pools))
	)
	busy, stop := context.WithTimeout(t.Context(), 6*time.Second)
	defer stop()
	for i, pool := range pools {
		pool.SetMaxOpenConns(1)
		setting := func() (value string) {
			check(t, pool.QueryRow("SHOW VARIABLES WHERE Variable_name IN ('wsrep_sync_wait', 'group_replication_consistency')").Scan(new(string), &value))
			return value
		}
		before := setting()
		counter, err := segment.Open(t.Context(), pool, "contended", segment.WithoutCache())
		check(t, err)
		defer func() {
			if check(t, counter.Close()); setting() != before {
				t.Errorf("the session's consistency went from %s to %s", before, setting())
			}
		}()
		running.Go(func() {
			for busy.Err() == nil {
				id, err := counter.Next(t.Context())
				if errors.Is(err, segment.ErrUnavailable) {
					starved[i] = err
					return
				}
				if _, repeated := seen.LoadOrStore(id, true); repeated || err != nil || id > 500_000 {
					t.Errorf("got %d, %v; seen before: %v", id, err, repeated)
					return
				}
			}
		})
	}
	running.Wait()
	return errors.Join(starved...)
}
