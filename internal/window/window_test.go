package window

import (
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// Takers sleep between their two steps while the owner shuts and reopens.
func TestASleepingTakerGetsOnlyWhatIsOffered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			w              Window
			asleep         []uint64 // the limits that they read
			open           bool
			issued, limit  int64 // the highest so far
			startOfCurrent int64
		)
		t.Repeat(map[string]func(*rapid.T){
			"read": func(*rapid.T) { asleep = append(asleep, w.limit.Load()) },
			"add": func(t *rapid.T) {
				if len(asleep) == 0 {
					t.Skip()
				}
				n := rapid.Int64Range(1, 3).Draw(t, "n")
				first, ok := w.take(uint64(n), rapid.SampledFrom(asleep).Draw(t, "limit"))
				if !ok {
					return
				}
				if !open || first <= max(issued, startOfCurrent) || first+n-1 > limit {
					t.Fatalf("took %d from %d after %d; the window is (%d, %d], open: %v", n, first, issued, startOfCurrent, limit, open)
				}
				issued = first + n - 1
			},
			"toggle": func(t *rapid.T) {
				if open = !open; open {
					startOfCurrent += rapid.Int64Range(0, 5).Draw(t, "gap")
					limit = max(limit, startOfCurrent+rapid.Int64Range(1, 5).Draw(t, "size"))
					w.Open(startOfCurrent, limit)
				} else if startOfCurrent = w.Shut(); startOfCurrent < issued || startOfCurrent > limit {
					t.Fatalf("Shut = %d after %d was taken, with the limit %d", startOfCurrent, issued, limit)
				}
			},
		})
	})
}

func TestTheFirstOpeningOffersNothingBelowItsStart(t *testing.T) {
	for range 2000 {
		var w Window
		var taker sync.WaitGroup
		taking := make(chan struct{})
		taker.Go(func() {
			close(taking)
			for range 2000 {
				if n, ok := w.Take(); ok && n <= 1<<40 {
					t.Errorf("took %d", n)
				}
			}
		})
		<-taking
		w.Open(1<<40, 1<<41)
		taker.Wait()
	}
}
