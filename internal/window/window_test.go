package window

import (
	"math/rand/v2"
	"sync"
	"testing"
)

// Takers sleep between their two steps while the owner shuts and reopens.
func TestASleepingTakerGetsOnlyWhatIsOffered(t *testing.T) {
	for seed := range uint64(1000) {
		var (
			random         = rand.New(rand.NewPCG(seed, 0))
			w              Window
			asleep         = []uint64{0} // the limits that they read
			open           bool
			issued, limit  int64 // the highest so far
			startOfCurrent int64
		)
		for range 50 {
			switch random.IntN(3) {
			case 0:
				asleep = append(asleep, w.limit.Load())
			case 1:
				n := 1 + random.Int64N(3)
				first, ok := w.take(uint64(n), asleep[random.IntN(len(asleep))])
				if !ok {
					continue
				}
				if !open || first <= max(issued, startOfCurrent) || first+n-1 > limit {
					t.Fatalf("seed %d took %d from %d after %d; the window is (%d, %d], open: %v", seed, n, first, issued, startOfCurrent, limit, open)
				}
				issued = first + n - 1
			default:
				if open = !open; open {
					startOfCurrent += random.Int64N(6)
					limit = max(limit, startOfCurrent+1+random.Int64N(5))
					w.Open(startOfCurrent, limit)
				} else if startOfCurrent = w.Shut(); startOfCurrent < issued || startOfCurrent > limit {
					t.Fatalf("seed %d: Shut = %d after %d was taken, with the limit %d", seed, startOfCurrent, issued, limit)
				}
			}
		}
	}
}

func TestTheFirstOpeningOffersNothingBelowItsStart(t *testing.T) {
	for range 2000 {
		var w Window
		var taker sync.WaitGroup
		taking := make(chan struct{})
		taker.Add(1)
		go func() {
			defer taker.Done()
			close(taking)
			for range 2000 {
				if n, ok := w.Take(); ok && n <= 1<<40 {
					t.Errorf("took %d", n)
				}
			}
		}()
		<-taking
		w.Open(1<<40, 1<<41)
		taker.Wait()
	}
}
