//go:build go1.25

package core_test

import (
	"errors"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// parities takes n IDs and counts the even and the odd.
func parities(t *testing.T, g *segment.Generator, n int) (count [2]int) {
	t.Helper()
	for range n {
		count[next(t, g)%2]++
	}
	return count
}

func TestDeadMasterIsSkippedUntilItReturns(t *testing.T) {
	for _, death := range []fault{{down: true}, {delay: time.Minute}} {
		onFakeTime(t, func(t *testing.T, even *flaky) {
			var log journal
			g := opened(segment.OpenMasters(t.Context(), mastersOf(even, newFlaky(t)), 2, "orders", segment.WithoutCache(), log.option()))(t)
			if got := parities(t, g, 10); got != [2]int{5, 5} {
				t.Errorf("with both up: %v", got)
			}

			even.set(death)
			start := time.Now()
			if got := parities(t, g, 10); got != [2]int{0, 10} || time.Since(start) > 2*time.Second {
				t.Errorf("with one dead: %v in %v", got, time.Since(start))
			}
			s := g.Status()
			if wantErr(t, s.Err, nil, "remainder 0"); !s.Healthy {
				t.Errorf("got %+v", s)
			}

			even.set(fault{})
			time.Sleep(time.Minute)
			if got := parities(t, g, 10); got != [2]int{5, 5} || g.Status().Err != nil {
				t.Errorf("with both up again: %v, %+v", got, g.Status())
			}
			log.want(t, "cannot fetch a range", "the store is answering again")
		})
	}
}

func TestOpenNeedsEveryMasterOnlyToCreate(t *testing.T) {
	even, odd := newFlaky(t), newFlaky(t)
	openBoth := func() (*segment.Generator, error) {
		return segment.OpenMasters(t.Context(), mastersOf(even, odd), 2, "orders")
	}
	even.set(fault{down: true})
	wantErr(t, errOf(openBoth()), errDown, "cannot be seen")
	even.set(fault{})
	opened(openBoth())(t)

	even.set(fault{down: true})
	if got := parities(t, opened(openBoth())(t), 5000); got[0] != 0 {
		t.Errorf("got %v", got)
	}
	odd.set(fault{down: true})
	wantErr(t, errOf(openBoth()), errDown, "remainder 0", "remainder 1")
}

func TestMasterThatLostItsCounterGetsNoFreshStart(t *testing.T) {
	used, empty := newMemoryStore(t), newMemoryStore(t)
	open(t, used, "orders", segment.WithRemainder(0, 2))
	wantErr(t, errOf(segment.OpenMasters(t.Context(), mastersOf(used, empty), 2, "orders")), segment.ErrNotFound, "Create")

	must(segment.Create(t.Context(), empty, "orders", segment.WithRemainder(1, 2)))(t)
	opened(segment.OpenMasters(t.Context(), mastersOf(used, empty), 2, "orders"))(t)
}

func TestClashingMastersAreRefused(t *testing.T) {
	a, b, single, same := newMemoryStore(t), newMemoryStore(t), newMemoryStore(t), newMemoryStore(t)
	opened(segment.OpenMasters(t.Context(), mastersOf(a, b), 2, "orders"))(t)
	open(t, single, "orders")
	for name, c := range map[string]struct {
		masters []segment.Master
		stride  int64
	}{
		"one remainder twice":       {[]segment.Master{{Store: a}, {Store: b}}, 2},
		"remainders swapped":        {mastersOf(b, a), 2},
		"another stride":            {mastersOf(a, b), 3},
		"a master that has all IDs": {mastersOf(a, single), 2},
		"one database twice":        {mastersOf(same, same), 2},
	} {
		t.Run(name, func(t *testing.T) {
			wantErr(t, errOf(segment.OpenMasters(t.Context(), c.masters, c.stride, "orders")), segment.ErrMismatch)
		})
	}
}

func TestClashingMasterThatWasDownAtOpenIsNeverUsed(t *testing.T) {
	onFakeTime(t, func(t *testing.T, late *flaky) {
		even := newMemoryStore(t)
		for _, store := range []segment.Store{even, late} {
			must(segment.Create(t.Context(), store, "orders", segment.WithRemainder(0, 2)))(t)
		}
		late.set(fault{down: true})
		g := opened(segment.OpenMasters(t.Context(), mastersOf(even, late), 2, "orders", segment.WithoutCache()))(t)
		late.set(fault{})
		time.Sleep(time.Minute)
		if got := parities(t, g, 10); got[1] != 0 {
			t.Errorf("got %v", got)
		}
		wantErr(t, g.Status().Err, segment.ErrMismatch)
	})
}

// A scenario is a counter's settings and what happens to three generators on it.
type scenario struct {
	Masters, RandomBits int
	Stride, Step        int64
	Start               sqltype.ID
	Events              []event
}

type event struct {
	Kind, Who, Count int
	Fault            fault
}

var events = rapid.Custom(func(t *rapid.T) event {
	return event{
		Kind:  rapid.IntRange(0, 5).Draw(t, "kind"),
		Who:   rapid.IntRange(0, 2).Draw(t, "who"),
		Count: rapid.IntRange(1, 40).Draw(t, "count"),
		Fault: rapid.SampledFrom([]fault{{}, {}, {down: true}, {lost: true}, {retried: true}, {delay: time.Second}, {delay: 6 * time.Second}}).Draw(t, "fault"),
	}
})

func TestNoFaultRepeatsAnID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := scenario{
			Masters:    rapid.IntRange(1, 3).Draw(t, "masters"),
			RandomBits: rapid.SampledFrom([]int{0, 0, 2}).Draw(t, "random bits"),
			Step:       rapid.Int64Range(1, 30).Draw(t, "step"),
			Start:      rapid.SampledFrom([]sqltype.ID{1, 77, math.MaxInt64 - 2000}).Draw(t, "start"),
			Events:     rapid.SliceOfN(events, 10, 60).Draw(t, "events"),
		}
		s.Stride = int64(s.Masters) + rapid.Int64Range(0, 2).Draw(t, "spare remainders")
		rapid.SyncTest(t, s.play)
	})
}

func (s scenario) play(t *rapid.T) {
	var stores []segment.Store
	for range s.Masters {
		db := openMemory()
		defer db.Close()
		store, _ := segment.NewSQLStore(db)
		stores = append(stores, &flaky{Store: store})
	}
	var generators [3]*segment.Generator
	var last [3]sqltype.ID
	restart := func(who int) error {
		opts := []segment.Option{segment.WithStep(s.Step), segment.WithStart(s.Start), segment.WithRandomBits(s.RandomBits)}
		if who == 2 {
			opts = append(opts, segment.WithoutCache())
		}
		g, err := segment.OpenMasters(t.Context(), mastersOf(stores...), s.Stride, "orders", opts...)
		if err == nil {
			if old := generators[who]; old != nil {
				old.Close()
			}
			generators[who] = g
		}
		return err
	}
	for who := range generators {
		if err := restart(who); err != nil {
			t.Fatal(err)
		}
		defer func() {
			generators[who].Close()
			time.Sleep(time.Minute)
		}()
	}

	issued := map[sqltype.ID]bool{}
	for _, e := range s.Events {
		ids, err := make([]sqltype.ID, e.Count), error(nil)
		switch g := generators[e.Who]; e.Kind {
		case 0:
			stores[e.Who%s.Masters].(*flaky).set(e.Fault)
			continue
		case 1:
			_ = restart(e.Who) // It may fail, as the store may be down.
			continue
		case 2, 3:
			err = g.Fill(t.Context(), ids)
		default:
			ids = ids[:1]
			ids[0], err = g.Next(t.Context())
		}
		synctest.Wait()
		if errors.Is(err, segment.ErrUnavailable) || errors.Is(err, segment.ErrExhausted) {
			continue
		}
		for _, id := range ids {
			number := id >> s.RandomBits
			if issued[number] || id < s.Start || int64(number)%s.Stride >= int64(s.Masters) || s.Masters == 1 && id <= last[e.Who] {
				t.Fatalf("generator %d issued %d after %d (%v)", e.Who, id, last[e.Who], err)
			}
			issued[number], last[e.Who] = true, id
		}
	}
}
