//go:build go1.25

package core_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"math"
	"math/bits"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func TestOutageIsServedFromTheBufferAndThenNamed(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		var log journal
		g := open(t, store, "orders", segment.WithStep(100), log.option())
		if s := g.Status(); s != (segment.Status{Healthy: true, Reserve: 100}) {
			t.Errorf("at first %+v", s)
		}
		store.set(fault{down: true})

		tooMany := slices.Repeat([]sqltype.ID{7}, 101)
		wantErr(t, g.Fill(t.Context(), tooMany), segment.ErrUnavailable)
		wantConsecutive(t, tooMany, 0, 0)

		start := time.Now()
		ids, err := drain(t, g)
		wantErr(t, err, segment.ErrUnavailable, `"orders"`)
		wantErr(t, err, errDown)
		if wantConsecutive(t, ids, 1, 1); len(ids) != 100 || time.Since(start) != 3*time.Second {
			t.Errorf("got %d IDs and failed after %v", len(ids), time.Since(start))
		}
		if s := g.Status(); s.Healthy || s.Err == nil || s.Reserve != 0 || s.Failures < 2 || s.Failures > 30 || s.Issued != 100 || s.Waited != 6*time.Second {
			t.Errorf("in the outage %+v", s)
		}

		store.set(fault{})
		if id := next(t, g); id != 101 {
			t.Errorf("resumed at %d", id)
		}
		synctest.Wait()
		if s := g.Status(); !s.Healthy || s.Err != nil || s.Failures != 0 {
			t.Errorf("afterwards %+v", s)
		}
		log.want(t, "cannot fetch a range", "the store is answering again")
	})
}

func TestUncachedGeneratorRecoversWithNoCaller(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		g := open(t, store, "orders", segment.WithoutCache())
		store.set(fault{down: true})
		wantErr(t, errOf(g.Next(t.Context())), segment.ErrUnavailable)
		store.set(fault{})
		time.Sleep(2 * time.Second)
		if s := g.Status(); s != (segment.Status{Healthy: true, Waited: 3 * time.Second}) {
			t.Errorf("got %+v", s)
		}
	})
}

func TestUncachedCallNeverGetsIDsFromAnEarlierWrite(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		g, other := open(t, store, "orders", segment.WithoutCache()), open(t, store.Store, "orders", segment.WithoutCache())
		store.set(fault{delay: time.Second})
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		wantErr(t, errOf(g.Next(ctx)), context.DeadlineExceeded) // Its ID is still on the way.
		wantIncreasing(t, []sqltype.ID{next(t, other), next(t, g)})
	})
}

func TestUncachedCallsThatWaitTogetherShareAWrite(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		g := open(t, store, "orders", segment.WithoutCache())
		store.set(fault{delay: time.Second})
		ids := make([]sqltype.ID, 100)
		var calling sync.WaitGroup
		for i := range ids {
			spawn(&calling, func() { ids[i], _ = g.Next(t.Context()) })
		}
		calling.Wait()
		slices.Sort(ids)
		wantConsecutive(t, ids, 1, 1)
		if writes, _ := store.count(0); writes > 2 {
			t.Errorf("%d writes", writes)
		}
	})
}

func TestIDsKeepIncreasingWhenThePrefetchIsLate(t *testing.T) {
	for _, delay := range []time.Duration{time.Second, 4 * time.Second} { // The second is too late to count.
		onFakeTime(t, func(t *testing.T, store *flaky) {
			g := open(t, store, "orders", segment.WithStep(10))
			store.set(fault{delay: delay})
			ids := fill(t, g, 10)
			synctest.Wait()
			store.set(fault{})
			ids = append(ids, takeMixed(t, g, 100)...)
			time.Sleep(delay)
			wantIncreasing(t, append(ids, takeMixed(t, g, 1000)...))
		})
	}
}

func TestStepFollowsDemandAndNoCallerWaits(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		var log journal
		g := open(t, store, "orders", segment.WithStep(20), log.option())
		store.set(fault{delay: 50 * time.Millisecond})
		steady := func(perMinute int, d time.Duration) int64 {
			for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(time.Minute / time.Duration(perMinute)) {
				start := time.Now()
				if next(t, g); time.Since(start) > 0 {
					t.Fatalf("a caller waited at %d IDs a minute", perMinute)
				}
			}
			return g.Status().Reserve
		}
		if minutes := steady(1000, 30*time.Minute) / 1000; minutes < 4 || minutes > 10 {
			t.Errorf("%d minutes of IDs are buffered", minutes)
		}
		if writes, _ := store.count(0); writes > 30 {
			t.Errorf("%d writes in half an hour", writes)
		}
		if reserve := steady(1, 200*time.Hour); reserve > 40 {
			t.Errorf("%d IDs are buffered long after the rush", reserve)
		}
		log.want(t)
	})
}

func TestIdleGeneratorWritesNothing(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		next(t, open(t, store, "orders"))
		time.Sleep(time.Hour)
		if writes, _ := store.count(0); writes != 1 {
			t.Errorf("%d writes", writes)
		}
	})
}

func TestCloseEndsWaitsAndIgnoresALateRange(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		g := open(t, store, "orders", segment.WithStep(10))
		store.set(fault{delay: time.Second})
		waiting := make(chan error)
		go func() { waiting <- g.Fill(t.Context(), make([]sqltype.ID, 50)) }()
		synctest.Wait()
		must(0, g.Close())(t)
		wantErr(t, <-waiting, segment.ErrClosed)
		must(0, g.Close())(t)

		wantErr(t, errOf(g.Next(t.Context())), segment.ErrClosed)
		wantErr(t, g.Fill(t.Context(), nil), segment.ErrClosed)
		wantErr(t, errOf(g.NextRange(t.Context())), segment.ErrClosed)
		s := g.Status()
		if wantErr(t, s.Err, segment.ErrClosed); s.Healthy || s.Reserve != 0 {
			t.Errorf("got %+v", s)
		}
	})
}

func TestCloseDoesNotWaitForADriverThatHangs(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		g := open(t, store, "orders", segment.WithoutCache())
		store.set(fault{delay: time.Hour})
		wantErr(t, errOf(g.Next(t.Context())), segment.ErrUnavailable, "has not answered")
		wantErr(t, g.Close(), nil, "has not answered")
		time.Sleep(time.Hour)
	})
}

func TestCreateDoesNotWaitForADriverThatHangs(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		must(segment.Create(t.Context(), store, "orders"))(t)
		store.set(fault{delay: time.Hour})
		start := time.Now()
		_, err := segment.Create(t.Context(), store, "orders", segment.WithStart(100))
		if wantErr(t, err, context.DeadlineExceeded, `"orders"`); time.Since(start) != 30*time.Second {
			t.Errorf("it took %v", time.Since(start))
		}
		time.Sleep(time.Hour)
	})
}

func TestContextBoundsOnlyOpenAndWaits(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		ctx, cancel := context.WithCancel(t.Context())
		g := opened(segment.OpenStore(ctx, store, "orders", segment.WithStep(10)))(t)
		cancel()
		must(g.Next(ctx))(t)
		fill(t, g, 1000)
		store.set(fault{down: true})
		wantErr(t, g.Fill(ctx, make([]sqltype.ID, 100_000)), context.Canceled)
		wantErr(t, errOf(segment.OpenStore(ctx, store, "orders")), context.Canceled)
	})
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestLogHandlerMayUseTheGenerator(t *testing.T) {
	onFakeTime(t, func(t *testing.T, store *flaky) {
		var g *segment.Generator
		healthy := make(chan bool, 2)
		log := slog.New(slog.NewTextHandler(writerFunc(func() {
			healthy <- g.Fill(t.Context(), make([]sqltype.ID, 1)) == nil && g.Status().Healthy
		}), nil))
		g = open(t, store, "orders", segment.WithLogger(log))
		store.set(fault{down: true})
		fill(t, g, 500)
		first := <-healthy
		store.set(fault{})
		if second := <-healthy; first || !second {
			t.Errorf("healthy %v and then %v", first, second)
		}
	})
}

func TestRandomBitsAreEvenAndLieBelowTheCounter(t *testing.T) {
	const n, width = 4000, 16
	g := open(t, newMemoryStore(t), "orders", segment.WithRandomBits(width), segment.WithStart(5<<width+1))
	ids := append(fill(t, g, n/2), takeMixed(t, g, n/2)...)
	var ones [width]int
	repeats := 0
	for i, id := range ids {
		if id>>width != sqltype.ID(6+i) {
			t.Fatalf("ID %d has counter %d", i, id>>width)
		}
		for noise := uint16(id); noise != 0; noise &= noise - 1 {
			ones[bits.TrailingZeros16(noise)]++
		}
		if i >= 64 && uint16(id) == uint16(ids[i-64]) {
			repeats++
		}
	}
	if slices.Min(ones[:]) < n*4/10 || slices.Max(ones[:]) > n*6/10 || repeats > 10 {
		t.Errorf("the bits were set %v times in %d, with %d repeats", ones, n, repeats)
	}
	wantErr(t, errOf(g.NextRange(t.Context())), nil, "random bits")
}

func TestCounterBitsRunOut(t *testing.T) {
	g := open(t, newMemoryStore(t), "orders", segment.WithRandomBits(48))
	ids, err := drain(t, g)
	wantErr(t, err, segment.ErrExhausted, "15 bits")
	if wantIncreasing(t, ids); len(ids) != math.MaxInt16 {
		t.Errorf("got %d IDs", len(ids))
	}
}

func TestBufferedIDsCostNoAllocation(t *testing.T) {
	shapes := map[string]segment.Option{"plain": segment.WithStart(1), "stride": segment.WithRemainder(1, 3)}
	if testing.AllocsPerRun(1, func() { _, _ = rand.Read(make([]byte, 8)) }) == 0 { // not under the race detector
		shapes["random bits"] = segment.WithRandomBits(16)
	}
	for name, shape := range shapes {
		g := open(t, newMemoryStore(t), "orders", shape, segment.WithStep(1<<30))
		ctx, batch := t.Context(), make([]sqltype.ID, 100)
		allocs := testing.AllocsPerRun(100, func() {
			_, _ = g.Next(ctx)
			_ = g.Fill(ctx, batch)
		})
		if allocs != 0 || batch[99] == 0 {
			t.Errorf("%s: %v allocations, ending at %d", name, allocs, batch[99])
		}
	}
}

func TestConcurrentCallersLeaveNoGap(t *testing.T) {
	const callers, each = 64, 16_000
	g := open(t, newMemoryStore(t), "orders", segment.WithStep(10))
	taken := make([][]sqltype.ID, callers)
	var calling sync.WaitGroup
	for i := range taken {
		spawn(&calling, func() { taken[i] = takeMixed(t, g, each) })
	}
	calling.Wait()
	if issued := g.Status().Issued; issued != callers*each {
		t.Errorf("Status counts %d IDs", issued)
	}
	seen := make([]bool, callers*each+1)
	for _, ids := range taken {
		wantIncreasing(t, ids)
		for _, id := range ids {
			if id > callers*each || seen[id] {
				t.Fatalf("%d is a repeat or follows a gap", id)
			}
			seen[id] = true
		}
	}
}
