package core_test

import (
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/storetest"
	"github.com/firnid/firn/sqltype"
)

// Every store behaves alike. Each case has a counter of its own.
func TestEveryStore(t *testing.T) {
	t.Parallel()
	eachStore(t, func(t *testing.T, store segment.Store) {
		// These two come first: there is no table yet.
		t.Run("a lookup creates nothing", func(t *testing.T) { testLookup(t, store) })
		t.Run("generators that start together share no ID", func(t *testing.T) { testRacingGenerators(t, store) })
		t.Run("conformance", func(t *testing.T) { storetest.Run(t, func(*testing.T) segment.Store { return store }) })
		for name, test := range map[string]func(*testing.T, segment.Store){
			"IDs count from one and a restart skips little": testCounting,
			"a batch may be larger than the step":           testLargeBatch,
			"the start is a floor":                          testStart,
			"the remainder and random bits are pinned":      testPinning,
			"without a cache IDs rise across generators":    testUncached,
			"overflow is an error":                          testOverflow,
			"names are compared exactly":                    testNames,
			"a daily counter is one counter for all days":   testDaily,
			"ranges do not overlap IDs":                     testRanges,
		} {
			t.Run(name, func(t *testing.T) { test(t, store) })
		}
	})
}

func testLookup(t *testing.T, store segment.Store) {
	wantErr(t, errOf(segment.OpenStore(t.Context(), store, "absent", segment.WithExistingCounter())), segment.ErrNotFound, `"absent"`)
	wantErr(t, errOf(store.Advance(t.Context(), "absent", 5, 5)), segment.ErrNotFound)
	if counters := must(store.List(t.Context()))(t); len(counters) != 0 {
		t.Errorf("found %v", counters)
	}
}

func testRacingGenerators(t *testing.T, store segment.Store) {
	const generators, callers, each = 8, 8, 2000
	taken := make([][]sqltype.ID, generators*callers)
	var running sync.WaitGroup
	for i := range generators {
		spawn(&running, func() {
			g, err := segment.OpenStore(t.Context(), store, "race", segment.WithStep(500))
			if err != nil {
				t.Error(err)
				return
			}
			defer g.Close()
			var calling sync.WaitGroup
			for j := range callers {
				spawn(&calling, func() { taken[i*callers+j] = takeMixed(t, g, each) })
			}
			calling.Wait()
		})
	}
	running.Wait()
	for _, ids := range taken {
		wantIncreasing(t, ids)
	}
	wantIncreasing(t, slices.Sorted(slices.Values(slices.Concat(taken...))))
}

// takeMixed takes n IDs, a multiple of ten, by both Next and Fill.
func takeMixed(t *testing.T, g *segment.Generator, n int) []sqltype.ID {
	ids := make([]sqltype.ID, n)
	for batch := range slices.Chunk(ids, 10) {
		err := g.Fill(t.Context(), batch[:3])
		for i := 3; i < len(batch) && err == nil; i++ {
			batch[i], err = g.Next(t.Context())
		}
		if err != nil {
			t.Error(err)
			return nil
		}
	}
	return ids
}

func wantConsecutive(t *testing.T, ids []sqltype.ID, first, stride sqltype.ID) {
	t.Helper()
	for i, id := range ids {
		if want := first + sqltype.ID(i)*stride; id != want {
			t.Fatalf("ID %d is %d, want %d", i, id, want)
		}
	}
}

func testCounting(t *testing.T, store segment.Store) {
	g := open(t, store, "count", segment.WithStep(100))
	wantConsecutive(t, []sqltype.ID{next(t, g), next(t, g), next(t, g)}, 1, 1)
	g.Close()
	if id := next(t, open(t, store, "count")); id != 101 {
		t.Errorf("the restart began at %d, want 101", id)
	}
}

func testLargeBatch(t *testing.T, store segment.Store) {
	g := open(t, store, "batch", segment.WithStep(10))
	wantConsecutive(t, fill(t, g, 1000), 1, 1)
	wantConsecutive(t, takeMixed(t, g, 20_000), 1001, 1)
}

func testStart(t *testing.T, store segment.Store) {
	const high = 1<<53 + 1 // A float would round it.
	for _, c := range []struct{ start, want sqltype.ID }{{900, 900}, {5, 910}, {1000, 1000}, {2000, 2000}, {high, high}, {1, high + 10}} {
		g := open(t, store, "start", segment.WithStart(c.start), segment.WithStep(10))
		if id := next(t, g); id != c.want {
			t.Errorf("start %d gave %d, want %d", c.start, id, c.want)
		}
		g.Close()
	}
	for _, c := range []struct{ start, last int64 }{{50, 49}, {20, 49}, {70, 69}} {
		got := must(segment.Create(t.Context(), store, "created", segment.WithStart(sqltype.ID(c.start))))(t)
		if want := (segment.Counter{Name: "created", Last: c.last, Stride: 1}); got != want || got.Left() != math.MaxInt64-c.last {
			t.Errorf("start %d made %+v with %d left", c.start, got, got.Left())
		}
	}
}

func testPinning(t *testing.T, store segment.Store) {
	remainder, bits := segment.WithRemainder(2, 5), segment.WithRandomBits(8)
	must(segment.Create(t.Context(), store, "pinned", remainder, bits))(t)
	for _, opts := range [][]segment.Option{
		{}, {remainder}, {bits}, {segment.WithRemainder(1, 5), bits}, {segment.WithRemainder(2, 6), bits},
		{segment.WithExistingCounter(), segment.WithRandomBits(0)},
	} {
		const pinned = "pinned to remainder 2 of 5 and 8 random bits"
		wantErr(t, errOf(segment.OpenStore(t.Context(), store, "pinned", opts...)), segment.ErrMismatch, pinned)
		wantErr(t, errOf(segment.Create(t.Context(), store, "pinned", opts...)), segment.ErrMismatch, pinned)
	}
	first := next(t, open(t, store, "pinned", remainder, bits, segment.WithStep(10)))
	second := next(t, open(t, store, "pinned", segment.WithExistingCounter()))
	wantConsecutive(t, []sqltype.ID{first >> 8, second >> 8}, 2, 50)
}

func testUncached(t *testing.T, store segment.Store) {
	a, b := open(t, store, "ticket", segment.WithoutCache()), open(t, store, "ticket", segment.WithoutCache())
	var ids []sqltype.ID
	for range 3 {
		ids = append(append(ids, next(t, a), next(t, b)), fill(t, a, 5)...)
	}
	wantConsecutive(t, ids, 1, 1)
}

func testOverflow(t *testing.T, store segment.Store) {
	start := segment.WithStart(math.MaxInt64 - 24)
	a := open(t, store, "end", start, segment.WithStep(10))
	b := open(t, store, "end", start, segment.WithoutCache())
	last := fill(t, b, 3) // a's next range no longer fits.
	ids, err := drain(t, a)
	wantErr(t, err, segment.ErrExhausted)
	wantConsecutive(t, slices.Concat(ids[:10], last, ids[10:]), math.MaxInt64-24, 1)
	if len(ids) != 22 {
		t.Errorf("got %d IDs, want 22", len(ids))
	}
	wantErr(t, errOf(b.Next(t.Context())), segment.ErrExhausted)
	wantErr(t, errOf(segment.OpenStore(t.Context(), store, "end")), segment.ErrExhausted)
	if c := must(store.Get(t.Context(), "end"))(t); c.Last != math.MaxInt64 || c.Left() != 0 {
		t.Errorf("the counter ended as %+v", c)
	}
}

func testNames(t *testing.T, store segment.Store) {
	names := []string{"n A", "n a", "n a'; -- ?", "n {a}:b", "n " + strings.Repeat("é", 63), "n á"}
	for _, name := range names {
		if id := next(t, open(t, store, name, segment.WithoutCache())); id != 1 {
			t.Errorf("%q began at %d", name, id)
		}
	}
	if id := next(t, open(t, store, " n a\r\n", segment.WithoutCache())); id != 2 {
		t.Errorf("a name with spaces around it gave %d, want 2", id)
	}
	var listed []string
	for _, c := range must(store.List(t.Context()))(t) {
		if strings.HasPrefix(c.Name, "n ") {
			listed = append(listed, c.Name)
		}
	}
	if slices.Sort(names); !slices.Equal(listed, names) {
		t.Errorf("listed %q, want %q", listed, names)
	}
}

func testRanges(t *testing.T, store segment.Store) {
	g := open(t, store, "ranges", segment.WithRemainder(1, 2), segment.WithStep(10))
	if got, want := must(g.NextRange(t.Context()))(t), (segment.Range{After: 20, Last: 39, Stride: 2, Remainder: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	ids := fill(t, g, 20)
	wantConsecutive(t, ids[:10], 1, 2)
	wantConsecutive(t, ids[10:], 41, 2)
}

func testDaily(t *testing.T, store segment.Store) {
	now := time.Now().UTC()
	zone := time.FixedZone("noon", (12-now.Hour())*3600) // Midnight cannot come during the test.
	serial := func(day time.Time, count sqltype.ID) sqltype.ID {
		return must(sqltype.Parse(day.In(zone).Format("20060102")))(t)*1e6 + count
	}
	daily := segment.WithDaily(zone, 6)
	must(segment.Create(t.Context(), store, "daily", daily, segment.WithStart(serial(now.AddDate(0, 0, -1), 500))))(t)
	counters := len(must(store.List(t.Context()))(t))

	wantConsecutive(t, fill(t, open(t, store, "daily", daily, segment.WithoutCache()), 3), serial(now, 1), 1)
	g := open(t, store, "daily", segment.WithExistingCounter())
	wantConsecutive(t, fill(t, g, 999_996), serial(now, 4), 1)
	wantErr(t, errOf(g.Next(t.Context())), segment.ErrExhausted, "6 digits")
	wantErr(t, errOf(segment.OpenStore(t.Context(), store, "daily")), segment.ErrMismatch, "daily")
	if after := len(must(store.List(t.Context()))(t)); after != counters {
		t.Errorf("a new day took the store from %d counters to %d", counters, after)
	}
	if at := must(store.(segment.Clock).Now(t.Context()))(t); time.Since(at).Abs() > time.Minute {
		t.Errorf("the store's time is %v", at)
	}
}
