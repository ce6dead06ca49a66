//go:build go1.25

package assigner

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func TestIDsFollowTheStoresClockNotTheHosts(t *testing.T) {
	for _, shift := range []time.Duration{-4 * time.Minute, 4 * time.Minute} {
		withRig(t, func(t *testing.T, r *rig) {
			r.hostShift.Store(int64(shift))
			g := r.open()
			r.wantFresh(g)
			if offset := g.Status().ClockOffset; offset != -shift {
				t.Errorf("the offset is %v; want %v", offset, -shift)
			}
		})
	}
}

func TestOpenRefusesAStoreWhoseClockIsFarOff(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.storeShift.Store(int64(6 * time.Minute))
		_, err := r.tryOpen(t.Context())
		if !errors.Is(err, ErrClockSkew) || !strings.Contains(err.Error(), "00:06:00") || !strings.Contains(err.Error(), "00:00:00") {
			t.Errorf("Open gave %v; want ErrClockSkew with both times", err)
		}
		r.wantFresh(r.open(WithMaxSkew(7 * time.Minute)))
	})
}

func TestAWildSampleIsIgnoredAndReported(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		g := r.open()
		r.storeShift.Store(int64(24 * time.Hour))
		time.Sleep(time.Minute)
		if s := g.Status(); !s.Healthy || !errors.Is(s.Err, ErrClockSkew) || s.ClockOffset != 0 {
			t.Errorf("the status is %+v", s)
		}
		r.storeShift.Store(0)
		r.wantFresh(g)
		time.Sleep(time.Minute)
		r.wantLog("firn: ignoring the store's clock", "firn: following the store's clock again")
	})
}

func TestClocksThatJumpBackStallNothing(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.SequenceBits = 2
		g := r.open(WithLease(2 * time.Second))
		ids, _ := r.take(g, 1000<<2)
		last := ids[len(ids)-1]
		r.shiftClocks(-time.Hour) // with the sequence exhausted
		random := rand.New(rand.NewPCG(1, 1))
		for range 10_000 {
			if random.IntN(100) == 0 {
				r.shiftClocks(-100 * time.Millisecond)
			}
			ids, took := r.take(g, 4)
			if ids[0] <= last || took > 5*time.Millisecond {
				t.Fatalf("%d came after %d, and took %v", ids[0], last, took)
			}
			last = ids[3]
		}
		start := time.Now()
		if err := g.Close(); err != nil || time.Since(start) > 1100*time.Millisecond {
			t.Errorf("Close gave %v after %v", err, time.Since(start))
		}
		r.wantLog()
	})
}

func TestAClockThatIsAheadSlowsUntilItMeetsTheStores(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		g := r.open()
		r.shiftClocks(-3 * time.Second)
		time.Sleep(40 * time.Second)
		if ahead := g.Status().ClockOffset; ahead < time.Second || ahead > 2*time.Second {
			t.Errorf("halfway, the clock is %v ahead", ahead)
		}
		time.Sleep(40 * time.Second)
		r.wantFresh(g)
	})
}

func TestTheFirstIDAfterAFreezeIsFresh(t *testing.T) {
	for _, frozen := range []time.Duration{2 * time.Second, time.Hour} {
		withRig(t, func(_ *testing.T, r *rig) {
			g := r.open()
			r.shiftClocks(frozen) // The monotonic clock has not moved.
			r.wantFresh(g)
			r.wantLog()
		})
	}
}
