package failover_test

import (
	"sync"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

func TestARestoreFromADumpRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, kind)
			fleets, store := withControl(t, "single", 1), sqlStore(t, d)
			for _, f := range fleets {
				f.start(store).stop()
			}
			restore := testdb.Dump(t, d)
			for _, f := range fleets {
				f.start(store).work(t)
			}
			restore()
			for _, f := range fleets {
				f.succeed(store)
			}
		})
	}
}

func TestARedisThatRestartsEmptyRepeatsNothing(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t, "--appendonly", "no")
	fleets, relay := withControl(t, "single", 1), testdb.NewRelay(t, server.Addr)
	for _, f := range fleets {
		m := f.start(redisAt(t, relay.Addr))
		m.work(t)
		m.cutOff.Store(true)
	}
	relay.Set(testdb.Stall)
	server.Restart(t)
	for _, f := range fleets {
		f.succeed(redisAt(t, server.Addr))
	}
}

func TestARestartThatLosesNothingRaisesNoFence(t *testing.T) {
	t.Parallel()
	for _, kind := range []testdb.Kind{testdb.Postgres, testdb.MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			server := testdb.Start(t, kind, testdb.Config{})
			f, d := newFleet(t, "default", 1), server.New(t)
			f.start(sqlStore(t, d)).stop()
			if kind == testdb.Postgres { // It cannot tell its own crash from a base backup's.
				server.Stop(t)
			}
			server.Restart(t)
			if s := f.start(sqlStore(t, d)).Status(); s.Early != 0 {
				t.Errorf("the status is %+v", s)
			}
			f.audit()
		})
	}
}

// Six processes on three nodes compete for four workers. A change of node is no failover.
func TestGaleraWithThreeWritersRepeatsNothing(t *testing.T) {
	t.Parallel()
	nodes := testdb.StartGalera(t)
	f, d := newFleet(t, "default", 4), nodes[0].New(t)
	var running sync.WaitGroup
	for i := range 6 {
		nodes[i%3].Await(t, "SELECT 1 FROM information_schema.schemata WHERE schema_name = '"+d.Name()+"'")
		store := sqlStore(t, d.Via(nodes[i%3].Addr))
		running.Go(func() {
			for range 10 {
				m, err := f.tryStart(store)
				if err != nil {
					t.Error(err)
					return
				}
				if s := m.Status(); s.Early != 0 {
					t.Errorf("the status is %+v", s)
				}
				m.stop()
			}
		})
	}
	running.Wait()
	f.audit()
}
