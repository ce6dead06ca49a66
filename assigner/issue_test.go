//go:build go1.25

package assigner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/sqltype"
)

func TestAQuietGeneratorOnlyRenews(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		g := r.open()
		for range 1000 {
			time.Sleep(time.Millisecond)
			r.wantFresh(g)
		}
		time.Sleep(10 * time.Minute)
		r.wantFresh(g)
		r.wantLog()
		if swaps, timers := r.swaps.Load(), r.timers.Load(); swaps < 60 || swaps > 77 || timers != 0 {
			t.Errorf("%d writes and %d timers; want a write every 8 to 10 s and no timer", swaps, timers)
		}
	})
}

func TestOneIDATickSpreadsEvenlyOverShards(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		const n = 64_000
		g := r.open()
		counts := map[sqltype.ID][]int{4: make([]int, 4), 16: make([]int, 16), 64: make([]int, 64)}
		for range n {
			time.Sleep(time.Millisecond)
			ids, _ := r.take(g, 1)
			for shards, count := range counts {
				count[ids[0]%shards]++
			}
		}
		for shards, count := range counts {
			if even := n / int(shards); slices.Min(count) < even*3/4 || slices.Max(count) > even*5/4 {
				t.Errorf("modulo %d: %v", shards, count)
			}
		}
	})
}

func TestABurstRunsAtMostTheLeadAheadAndThenAtTheCeiling(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.SequenceBits = 6
		g := r.open()
		if _, took := r.take(g, 1000<<6); took != 0 {
			t.Errorf("a second's worth took %v", took)
		}
		start := time.Now()
		for range 2000 << 6 {
			if id, err := g.Next(t.Context()); err != nil || r.age(id) < -time.Second {
				t.Fatalf("an ID is %v ahead: %v", -r.age(id), err)
			}
		}
		if took := time.Since(start); (took - 2*time.Second).Abs() > 10*time.Millisecond {
			t.Errorf("two more seconds' worth took %v", took)
		}
		time.Sleep(time.Second + time.Millisecond)
		r.wantFresh(g)
		r.wantLog()
	})
}

func TestTimestampsAreFreshAfterAShortBurst(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		g := r.open()
		for range 5 {
			for range 100 {
				r.take(g, 1)
			}
			time.Sleep(5 * time.Millisecond)
			r.wantFresh(g)
		}
		if r.timers.Load() != 1 {
			t.Errorf("the bursts made %d timers; want one, reused", r.timers.Load())
		}
	})
}

func TestAnOutageCostsOneWaitAndThenTheReserve(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.SequenceBits = 4
		g := r.open()
		r.down.Store(true)
		time.Sleep(24 * time.Second)
		last := r.wantFresh(g)
		if s := g.Status(); !errors.Is(s.Err, errDown) || s.Failures == 0 {
			t.Errorf("no early warning in %+v", s)
		}

		time.Sleep(time.Hour)
		s := g.Status()
		if s.Healthy || !errors.Is(s.Err, errDown) || s.Reserve != 5000<<4 {
			t.Fatalf("an hour into the outage the status is %+v", s)
		}
		ids, took := r.take(g, 1)
		if took != time.Second || ids[0] <= last {
			t.Errorf("the first ID of the reserve took %v, and is %d after %d", took, ids[0], last)
		}
		time.Sleep(time.Hour)
		left := g.Status().Reserve
		rest, took := r.take(g, int(left))
		if took != 0 || left < 4999<<4 || rest[0] <= ids[0] || !slices.IsSorted(rest) {
			t.Errorf("the other %d took %v", left, took)
		}

		start, dst := time.Now(), []sqltype.ID{1, 2}
		err := g.Fill(t.Context(), dst)
		if !errors.Is(err, ErrUnavailable) || !errors.Is(err, errDown) || time.Since(start) != 3*time.Second || dst[0] != 0 {
			t.Errorf("with the reserve empty, Fill gave %v, %v after %v", dst, err, time.Since(start))
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := g.Next(ctx); !errors.Is(err, context.DeadlineExceeded) || !errors.Is(err, errDown) {
			t.Errorf("with a deadline, Next gave %v", err)
		}
		r.wantLog("firn: cannot renew the lease; retrying", "firn: issuing IDs from the reserve, with stale timestamps")

		r.down.Store(false)
		time.Sleep(time.Second)
		r.wantFresh(g)
		r.wantLog("firn: the store is answering again", "firn: timestamps are fresh again")
		if s := g.Status(); s.Err != nil || s.Failures != 0 {
			t.Errorf("after the outage the status is %+v", s)
		}
	})
}

func TestABurstThatReachesTheReserveWaitsOnlyOnce(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.SequenceBits = 2
		g := r.open()
		r.down.Store(true)
		for range 29_000 << 2 {
			if _, took := r.take(g, 1); took > time.Second+time.Millisecond {
				t.Fatalf("an ID took %v", took)
			}
		}
	})
}

func TestTheLayoutsEndIsAnErrorAndNeverANegativeID(t *testing.T) {
	for name, wait := range map[string]time.Duration{"by a burst": 0, "by time": 100 * time.Millisecond} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				r.layout.Epoch = time.Now().Add((100 - 1<<41) * time.Millisecond)
				g := r.open()
				last := r.wantFresh(g)
				time.Sleep(wait)
				for {
					id, err := g.Next(t.Context())
					if err != nil {
						if !errors.Is(err, ErrLayoutExhausted) || !strings.Contains(err.Error(), "runs out at 2000-01-01T00:00:00.100Z") {
							t.Fatal(err)
						}
						break
					}
					if id <= last || wait > 0 {
						t.Fatalf("%d came after %d", id, last)
					}
					last = id
				}
				time.Sleep(100 * time.Millisecond)
				if _, err := r.tryOpen(t.Context()); !errors.Is(err, ErrLayoutExhausted) || g.Status().Healthy {
					t.Errorf("past the end, Open gave %v and the status is %+v", err, g.Status())
				}
			})
		})
	}
}

func TestA64BitLayoutEndsBeforeItsSignBit(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.TimeBits, r.layout.Epoch = 42, time.Now().Add((100-1<<41)*time.Millisecond)
		g := r.open()
		r.wantFresh(g)
		time.Sleep(100 * time.Millisecond)
		if id, err := g.Next(t.Context()); !errors.Is(err, ErrLayoutExhausted) {
			t.Errorf("Next gave %d, %v", id, err)
		}
		if layout := r.layouts["default"]; !strings.Contains(layout, `"format":1`) || !strings.Contains(layout, "[41,0,10,12]") {
			t.Errorf("the layout is stored as %s", layout)
		}
	})
}

func TestStatusCountsIDsAndWaits(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.SequenceBits = 6
		g := r.open()
		var want Status
		for _, n := range slices.Concat(slices.Repeat([]int{1}, 500), []int{7, 3000 << 6, 1}) {
			_, took := r.take(g, n)
			want.Issued, want.Waited = want.Issued+uint64(n), want.Waited+took
		}
		if s := g.Status(); s.Issued != want.Issued || s.Waited != want.Waited || s.Waited < time.Second {
			t.Errorf("the status is %+v; want %d IDs after waits of %v", s, want.Issued, want.Waited)
		}
	})
}

func TestCloseWakesAWaitingCallerAndOutlastsTheLead(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.SequenceBits = 2
		g := r.open()
		ids, _ := r.take(g, 1000<<2)
		waiting := make(chan error)
		go func() { waiting <- g.Fill(t.Context(), make([]sqltype.ID, 1<<20)) }()
		time.Sleep(10 * time.Millisecond)

		if err := errors.Join(g.Close(), g.Close()); err != nil {
			t.Fatal(err)
		}
		if err := <-waiting; !errors.Is(err, ErrClosed) || !errors.Is(g.Status().Err, ErrClosed) {
			t.Errorf("the caller got %v, and the status is %+v", err, g.Status())
		}
		if age := r.age(ids[len(ids)-1]); age <= 0 {
			t.Errorf("Close returned %v before the last ID's time", -age)
		}
	})
}

// deafStore ignores its context, as a SQLite driver does while it waits for a lock.
type deafStore struct {
	*rig
	deaf chan struct{}
}

func (s deafStore) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	if old.Owner != "" {
		<-s.deaf
	}
	return s.rig.Swap(ctx, namespace, old, next)
}

func TestCloseReturnsEvenIfTheDriverDoesNot(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		store := deafStore{r, make(chan struct{})}
		defer close(store.deaf)
		g, err := OpenStore(t.Context(), store, WithLayout(r.layout))
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		if err := g.Close(); !errors.Is(err, await.ErrNoAnswer) || time.Since(start) > 5*time.Second {
			t.Errorf("Close gave %v after %v", err, time.Since(start))
		}
	})
}
