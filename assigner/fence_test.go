//go:build go1.25

package assigner

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/sqltype"
)

func TestAClaimAfterAFailoverStartsAboveEveryForgottenSpan(t *testing.T) {
	for _, tick := range []time.Duration{time.Millisecond, time.Second} {
		withCluster(t, func(t *testing.T, c *cluster) {
			c.layout.Tick = tick
			one := WithWorkers(0, 0)
			failOver := c.replica(one)
			forgotten := c.open(one)
			failOver()

			start := time.Now()
			g := c.open(one)
			if took := time.Since(start); took > 2*time.Second {
				t.Errorf("Open took %v", took)
			}
			first := c.wantEarly(g, 30*time.Second)
			if end := tickTime(c.layout, forgotten.minter.Span().Until); !c.layout.Decode(first).Time.After(end) {
				t.Errorf("the first ID is %+v, in a forgotten span that ends at %v", c.layout.Decode(first), end)
			}
			c.wantLog(aboveFence)

			forgotten.Close()
			c.wantLog(takenEarly)
			time.Sleep(40 * time.Second)
			if c.wantFresh(g); g.Status().Early != 0 {
				t.Errorf("the status is %+v", g.Status())
			}
			c.wantLog(caughtUp)
		})
	}
}

func TestAFailoverCostsATimelyHolderNothing(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		g := c.open()
		c.calls.Store(0)
		time.Sleep(time.Minute)
		if calls := c.calls.Load(); calls != 0 {
			t.Errorf("the renewals made %d reads", calls)
		}
		c.server.Add(1)
		for range 45 {
			time.Sleep(time.Second)
			c.wantFresh(g)
		}
		// The holder raised the fence at its next renewal, so that has passed by now.
		c.wantFresh(c.open())
		c.wantLog()
	})
}

func TestARenewalThatComesLateIsFenced(t *testing.T) {
	withCluster(t, func(_ *testing.T, c *cluster) {
		g := c.open()
		c.down.Store(true)
		time.Sleep(time.Minute)
		c.server.Add(1)
		c.down.Store(false)
		time.Sleep(2500 * time.Millisecond)
		c.wantEarly(g, 29500*time.Millisecond)
	})
}

func TestALateRenewalReadsAFenceThatWasRaisedOnTheSameServer(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		g, store := c.open(), namespaceStore{c, "default"}
		c.down.Store(true)
		time.Sleep(time.Minute)
		c.down.Store(false)
		f, record, _ := store.fence(t.Context())
		f.tick = int64(time.Since(c.layout.Epoch)/c.layout.Tick) + 20_000
		if swapped, err := store.swapFence(t.Context(), record, f, time.Now()); !swapped {
			t.Fatal(err)
		}
		time.Sleep(time.Second)
		c.wantEarly(g, 19500*time.Millisecond)
	})
}

func TestCallsDoNotWaitWhileAForgottenHolderClaimsAgain(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		failOver := c.replica()
		g := c.open()
		worker := g.Status().Worker
		failOver()
		for range 200 {
			time.Sleep(100 * time.Millisecond)
			c.take(g, 100)
		}
		if s := g.Status(); s.Waited != 0 || s.Worker != worker || s.Early == 0 {
			t.Errorf("the holder of worker %d has the status %+v", worker, s)
		}
		c.wantLog(lostLease, aboveFence, newLease)
	})
}

func TestEarlyTimestampsEndUnderAnyLoad(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		c.layout.SequenceBits = 2
		c.replica()()
		g, start := c.open(), time.Now()
		c.swaps.Store(0)
		for g.Status().Early > time.Second {
			if ids, took := c.take(g, 4); took > 2*time.Millisecond || c.age(ids[3]) < -30*time.Second {
				t.Fatalf("an ID took %v and is %v early", took, -c.age(ids[3]))
			}
		}
		// That is half of the layout's rate.
		if took, issued := time.Since(start), g.Status().Issued; took > time.Minute || issued < 55*2000 || c.swaps.Load() > 20 {
			t.Errorf("timestamps were early for %v, with %d IDs and %d writes", took, issued, c.swaps.Load())
		}
	})
}

func TestANarrowSpanSoonHasAFullReserve(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		c.replica()()
		g := c.open()
		time.Sleep(8 * time.Second)
		if s := g.Status(); s.Reserve != 5000<<12 {
			t.Errorf("the status is %+v", s)
		}
	})
}

func TestRestartsOnOneWorkerDoNotWaitForEarlyTimestamps(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		one := WithWorkers(0, 0)
		c.replica(one)()
		start := time.Now()
		var last sqltype.ID
		for range 5 {
			g := c.open(one)
			ids, _ := c.take(g, 100_000)
			if err := g.Close(); err != nil || ids[0] <= last {
				t.Fatalf("%d came after %d, and Close gave %v", ids[0], last, err)
			}
			last = ids[len(ids)-1]
		}
		if took := time.Since(start); took > 2*time.Second {
			t.Errorf("five runs took %v", took)
		}
	})
}

func TestTheFenceCoversTheLongestLeaseInUse(t *testing.T) {
	now := func(c *cluster) int64 { return int64(time.Since(c.layout.Epoch) / c.layout.Tick) }
	hold := func(c *cluster, until int64) {
		_ = c.Create(c.t.Context(), "default", Record{Worker: 1023, Owner: "other", Until: until, Renewed: time.Now()})
	}
	for name, test := range map[string]struct {
		before func(*cluster)
		want   time.Duration
	}{
		"a process that has closed":      {func(c *cluster) { c.open(WithLease(time.Hour)).Close() }, time.Hour},
		"a process of the first release": {func(c *cluster) { hold(c, now(c)+600_000) }, 10 * time.Minute},
		"a worker that is held for good": {func(c *cluster) { hold(c, 1<<41-1) }, 30 * time.Second},
		"processes of long ago": {func(c *cluster) {
			c.open(WithLease(time.Hour)).Close()
			hold(c, now(c)+600_000)
			time.Sleep(leaseMemory + time.Hour)
		}, 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			withCluster(t, func(t *testing.T, c *cluster) {
				test.before(c)
				c.replica()()
				start := time.Now()
				g := c.open()
				if c.wantEarly(g, test.want); time.Since(start) > 2*time.Second {
					t.Errorf("Open took %v", time.Since(start))
				}
				time.Sleep(test.want + time.Second)
				c.wantFresh(g)
			})
		})
	}
}

func TestALongerLeaseMovesAFenceThatIsStillAhead(t *testing.T) {
	withCluster(t, func(_ *testing.T, c *cluster) {
		c.replica()()
		c.open()
		c.wantEarly(c.open(WithLease(time.Hour)), time.Hour)
	})
}

func TestAStoreThatMayHaveStartedEmptyIsFencedFromItsStart(t *testing.T) {
	withCluster(t, func(_ *testing.T, c *cluster) {
		c.started = time.Now().Add(-20 * time.Second)
		c.wantEarly(c.open(), 11*time.Second+time.Millisecond)
		time.Sleep(12 * time.Second)
		c.wantFresh(c.open(WithNamespace("later")))
	})
}

func TestAHolderFencesAStoreThatWentBackWithTheSameIdentity(t *testing.T) {
	withCluster(t, func(_ *testing.T, c *cluster) {
		c.open()
		restore := c.backUp()
		time.Sleep(11 * time.Second)
		restore()
		time.Sleep(10 * time.Second)
		if c.open().Status().Early < 20*time.Second {
			c.t.Error("a new claim is not fenced")
		}
	})
}

func TestAFenceStaysInReachWhenTheClockGoesBack(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		c.replica()()
		c.open().Close()
		c.shiftClocks(-time.Minute)
		start := time.Now()
		if c.wantEarly(c.open(), 90*time.Second); time.Since(start) > time.Second {
			t.Errorf("Open took %v", time.Since(start))
		}
		c.shiftClocks(-72 * time.Hour)
		if _, err := c.tryOpen(t.Context()); !errors.Is(err, ErrClockSkew) || !strings.Contains(err.Error(), "fence") {
			t.Errorf("three days back, Open gave %v", err)
		}
	})
}

func TestAWildClockRaisesNoFence(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		g := c.open()
		c.server.Add(1)
		c.storeShift.Store(int64(time.Hour))
		time.Sleep(12 * time.Second)
		if s := g.Status(); !errors.Is(s.Err, ErrClockSkew) {
			t.Errorf("the status is %+v", s)
		}
		c.storeShift.Store(0)
		time.Sleep(40 * time.Second)
		c.wantFresh(c.open())
	})
}

func TestOpenThatIsCancelledBelowTheFenceFreesItsWorker(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		one := WithWorkers(0, 0)
		c.replica(one)()
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := c.tryOpen(ctx, one); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Open gave %v", err)
		}
		if roster, err := StoreWorkers(t.Context(), c); err != nil || len(roster.Workers) != 1 || roster.Workers[0].State != Released {
			t.Errorf("the workers are %+v, %v", roster.Workers, err)
		}
	})
}

// An overloaded store can confirm a claim, and time out on the next call.
func TestAClaimThatCannotStoreTheFenceStrandsNoWorker(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		c.swapped = sync.OnceFunc(func() {
			c.down.Store(true)
			time.AfterFunc(time.Millisecond, func() { c.down.Store(false) })
		})
		c.wantFresh(c.open())
		roster, err := StoreWorkers(t.Context(), c)
		if held := slices.DeleteFunc(roster.Workers, func(w Worker) bool { return w.State == Released }); err != nil || len(held) != 1 {
			t.Errorf("one generator holds %+v, %v", held, err)
		}
	})
}

func TestEachServerClaimsFromItsOwnHalfAndTheLongestExpiredFirst(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		c.layout.WorkerBits = 3
		for worker, until := range []int64{4, 2, 3, 1} {
			c.records[recordKey{"default", worker}] = Record{Worker: worker, Owner: "gone", Until: until}
		}
		quiet := WithLogger(slog.New(slog.DiscardHandler))
		for server, want := range [][]int{{3, 1}, {4, 5, 6, 7}, {2, 0}} {
			c.server.Store(int64(server))
			for _, worker := range want {
				if got := c.open(quiet).Status().Worker; got != worker && (got < 4 || worker < 4) {
					t.Errorf("server %d gave worker %d; want %v", server, got, want)
				}
			}
		}
	})
}

func TestAnExpiredLeaseIsLostWithNoAlarm(t *testing.T) {
	withCluster(t, func(_ *testing.T, c *cluster) {
		g := c.open(WithWorkers(0, 1))
		c.mu.Lock()
		key, at := recordKey{"default", g.Status().Worker}, time.Now().Add(31*time.Second)
		c.records[key] = Record{Worker: key.worker, Owner: "next", Until: c.records[key].Until + 31_000, Claimed: at}
		c.mu.Unlock()
		time.Sleep(11 * time.Second)
		c.wantFresh(g)
		c.wantLog(lostLease, newLease)
	})
}

func TestADamagedFenceIsAnError(t *testing.T) {
	withCluster(t, func(t *testing.T, c *cluster) {
		c.open().Close()
		key := recordKey{" fence default 37a8eec1ce19687d", 0}
		if got, want := c.records[key].Owner, `lease=30000 changes=0 server="5feceb66ffc86f38"`; got != want {
			t.Errorf("the stored format has changed from %s to %s", want, got)
		}
		for _, record := range []Record{{Until: 5}, {Owner: "lease=30000"}, {Owner: `lease=-1 changes=0 server=""`}, {Until: -1}} {
			c.records[key] = record
			if _, err := c.tryOpen(t.Context()); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("with the fence %+v, Open gave %v", record, err)
			}
		}
	})
}
