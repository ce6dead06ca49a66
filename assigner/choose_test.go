//go:build go1.25

package assigner

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"
)

const takenEarly = "firn: the store lost a write and gave this worker to another process before its lease ended; " +
	"this can repeat IDs unless that process is above a fence"

func TestAClaimantForAFullPoolWaitsALeaseAndSaysWhenToReturn(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.WorkerBits = 2
		for range 4 {
			r.open()
		}
		start := time.Now()
		_, err := r.tryOpen(t.Context())
		if took := time.Since(start); !errors.Is(err, ErrNoFreeWorker) || took <= 30*time.Second || took > 35*time.Second ||
			!strings.Contains(err.Error(), "0 to 3 are all leased, and the next frees up at 2000-01-01T00:0") {
			t.Errorf("after %v Open gave %v", took, err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := r.tryOpen(ctx); !errors.Is(err, ErrNoFreeWorker) || !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("with a deadline, Open gave %v", err)
		}
	})
}

func TestAWaitingClaimantGetsAWorkerSoonAfterItsRelease(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		a := r.open(WithWorkers(7, 7))
		time.AfterFunc(3*time.Second, func() { a.Close() })
		start := time.Now()
		if b := r.open(WithWorkers(7, 7)); b.Status().Worker != 7 || time.Since(start) > 4100*time.Millisecond {
			t.Errorf("got worker %d after %v", b.Status().Worker, time.Since(start))
		}
	})
}

func TestWorkersAreChosenAtRandomAndExpiredOnesLast(t *testing.T) {
	firsts := map[int]int{}
	for range 200 {
		withRig(t, func(t *testing.T, r *rig) {
			r.layout.WorkerBits = 2
			r.records[recordKey{"default", 0}] = Record{Worker: 0, Until: 5}
			r.records[recordKey{"default", 2}] = Record{Worker: 2, Until: 5, Owner: "gone"}
			firsts[r.open().Status().Worker]++
			r.open()
			r.open()
			if last := r.open().Status().Worker; last != 2 {
				t.Fatalf("the last worker to go was %d, not the expired one", last)
			}
		})
	}
	if min(firsts[0], firsts[1], firsts[3]) < 30 {
		t.Errorf("the first choices were %v", firsts)
	}
}

func TestALostLeaseIsReportedOnceAndReplaced(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		g := r.open(WithWorkers(0, 1))
		before, worker := r.wantFresh(g), g.Status().Worker
		old, _, _ := r.Get(t.Context(), "default", worker)
		if swapped, _ := r.Swap(t.Context(), "default", old, Record{Worker: worker, Owner: "thief", Until: 1 << 40}); !swapped {
			t.Fatal("the theft failed")
		}
		time.Sleep(10 * time.Second)
		if after := r.wantFresh(g); after <= before || r.layout.Decode(after).Worker == worker {
			t.Errorf("%+v came after %+v", r.layout.Decode(after), r.layout.Decode(before))
		}
		r.wantLog(takenEarly, lostLease, newLease)
	})
}

func TestOpenRetriesAFailingStoreBriefly(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.down.Store(true)
		start := time.Now()
		if _, err := r.tryOpen(t.Context()); !errors.Is(err, errDown) || time.Since(start) > time.Second {
			t.Errorf("after %v Open gave %v", time.Since(start), err)
		}
		time.AfterFunc(100*time.Millisecond, func() { r.down.Store(false) })
		r.wantFresh(r.open())
	})
}

func TestAClaimantThatLosesARaceWaitsForTheNextWorker(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		// Worker 0 gets a new owner while the claimant waits, and that owner dies.
		now := func() int64 { return int64(time.Since(r.layout.Epoch) / r.layout.Tick) }
		first := Record{Owner: "first", Until: now() + 30_000, Claimed: time.Now()}
		r.records[recordKey{"default", 0}] = first
		time.AfterFunc(25*time.Second, func() {
			_, _ = r.Swap(t.Context(), "default", first, Record{Owner: "rival", Until: now() + 30_000, Claimed: time.Now()})
		})
		r.wantFresh(r.open(WithWorkers(0, 0)))
	})
}

// lockedStore has a row that a frozen process keeps locked.
type lockedStore struct {
	*rig
	worker int
}

func (s lockedStore) Create(ctx context.Context, namespace string, r Record) error {
	if r.Worker == s.worker {
		<-ctx.Done()
		return ctx.Err()
	}
	return s.rig.Create(ctx, namespace, r)
}

func TestOpenPassesOverAWorkerWhoseRowIsLocked(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.records[recordKey{"default", 1}] = Record{Worker: 1, Until: 5, Owner: "gone"}
		g, err := OpenStore(t.Context(), lockedStore{r, 0}, WithLayout(r.layout), WithWorkers(0, 1))
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		r.wantFresh(g)
	})
}

// Until its next renewal, each holder mints on a worker that the store thinks is free.
func TestHoldersThatTheStoreForgotTakeBackTheirOwnWorkers(t *testing.T) {
	for _, loss := range []string{"wiped", "restored"} {
		withRig(t, func(t *testing.T, r *rig) {
			r.layout.WorkerBits = 4
			backup := map[recordKey]Record{}
			for worker := 0; loss == "restored" && worker < 16; worker++ {
				backup[recordKey{"default", worker}] = Record{Worker: worker, Until: 5, Owner: []string{"", "gone"}[worker%2]}
			}
			workers := map[*Generator]int{}
			for range 12 {
				g := r.open()
				workers[g] = g.Status().Worker
			}
			r.mu.Lock()
			r.records = backup
			r.mu.Unlock()

			time.Sleep(11 * time.Second)
			for g, worker := range workers {
				if got := r.layout.Decode(r.wantFresh(g)).Worker; got != worker {
					t.Errorf("%s: the holder of worker %d moved to %d", loss, worker, got)
				}
			}
		})
	}
}

// silentStore never answers a swap that is sent while the rig is silent.
type silentStore struct{ *rig }

func (s silentStore) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	if s.silent.Load() {
		<-ctx.Done()
		return false, ctx.Err()
	}
	return s.rig.Swap(ctx, namespace, old, next)
}

func TestALongLeaseDoesNotMakeLongWaitsForASilentStore(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		open := func() (*Generator, error) {
			return OpenStore(t.Context(), silentStore{r}, WithLayout(r.layout), WithLease(24*time.Hour), WithLogger(slog.New(r)))
		}
		g, err := open()
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()

		r.silent.Store(true)
		start := time.Now()
		if _, err := open(); err == nil || time.Since(start) > 3*time.Minute {
			t.Errorf("after %v Open gave %v", time.Since(start), err)
		}
		time.Sleep(9 * time.Hour)
		r.silent.Store(false)
		time.Sleep(time.Minute)
		r.wantLog("firn: cannot renew the lease; retrying", "firn: the store is answering again")
	})
}

func TestAProcessWithNoRangeKeepsToThePinnedOne(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.open(WithWorkers(600, 602))
		for range 2 {
			if worker := r.open().Status().Worker; worker < 600 || worker > 602 {
				t.Fatalf("got worker %d, which a fixed writer may have", worker)
			}
		}
		if worker := r.open(WithWorkers(0, 9)).Status().Worker; worker > 9 {
			t.Errorf("got worker %d, outside the stated range", worker)
		}
		roster, err := StoreWorkers(t.Context(), r)
		if err != nil || roster.FirstWorker != 600 || roster.LastWorker != 602 {
			t.Errorf("the roster has the workers %d to %d: %v", roster.FirstWorker, roster.LastWorker, err)
		}
	})
}
