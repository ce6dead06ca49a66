package failover_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

func TestAPromotionThatLosesWritesRepeatsNothing(t *testing.T) { eachSite(t, promote) }

func TestAPromotionBehindPgBouncerRepeatsNothing(t *testing.T) {
	t.Parallel()
	promote(t, pgBouncerSite(t))
}

func promote(t *testing.T, s site) {
	// On one worker, the forgotten holder never reaches the new server. In the pool, all
	// follow the promotion, and their short lease makes them renew across it.
	single, pool := withControl(t, "single", 1), newFleet(t, "pool", 6)
	pool.lease, pool.batch = 6*time.Second, 1
	for _, f := range single {
		f.start(s.first).stop()
	}
	pool.start(s.current())
	pool.start(s.current())
	s.CatchUp(t)

	s.Lag()
	pool.start(s.current())
	pool.start(s.current())
	for _, f := range single {
		m := f.start(s.first)
		m.work(t)
		m.cutOff.Store(true)
	}
	s.Failover(t)

	for _, f := range single {
		f.succeed(s.current())
	}
	store := s.current()
	pool.start(store)
	pool.start(store)
	testdb.Await(t, "every process to hold a worker on the new server, with current timestamps", func() bool {
		roster, err := assigner.StoreWorkers(t.Context(), store, assigner.WithNamespace(pool.namespace))
		check(t, err)
		holders := map[int]bool{}
		for _, m := range pool.members {
			status := m.Status()
			for _, w := range roster.Workers {
				if w.Worker == status.Worker && w.State == assigner.Held && status.Healthy && status.Err == nil && status.Early == 0 {
					holders[w.Worker] = true
				}
			}
		}
		return len(holders) == len(pool.members)
	})
	pool.audit()
}

// At most eight of the sixteen workers are in use at once.
func TestTheSidesOfASplitBrainShareNoWorker(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		fleets, oldSide := withControl(t, "split", 16), map[*fleet]map[int]bool{}
		for _, f := range fleets {
			oldSide[f] = map[int]bool{f.start(s.first).Status().Worker: true}
		}
		s.CatchUp(t)
		s.Lag()
		for _, f := range fleets {
			for range 3 {
				oldSide[f][f.start(s.first).Status().Worker] = true
			}
		}
		for _, m := range slices.Concat(fleets[0].members, fleets[1].members) {
			m.cutOff.Store(true) // A Sentinel soon makes the old master a replica.
		}
		s.Promote(t)

		store := s.current()
		for _, f := range fleets {
			newSide := map[int]bool{}
			for round := 0; round < 10 || f.unfenced && f.duplicates() == 0 && round < 100; round++ {
				if m, err := f.tryStart(s.first); err == nil {
					oldSide[f][m.Status().Worker] = true
					m.stop()
				} else if !strings.Contains(err.Error(), "READONLY") {
					t.Fatal(err)
				}
				m := f.start(store)
				worker := m.Status().Worker
				newSide[worker] = true
				m.work(t)
				m.stop()
			}
			for worker := range newSide {
				if oldSide[f][worker] && !f.unfenced {
					t.Errorf("both servers granted worker %d", worker)
				}
			}
			f.audit()
		}
	})
}
