package storetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/internal/fakestore"
)

func TestSoundStoresPass(t *testing.T) {
	store := fakestore.New()
	open := func(*testing.T) segment.Store { return store }
	Run(t, open)
	RunFailover(t, open, func() { store = store.Replica() })
	Run(t, func(*testing.T) segment.Store { return struct{ segment.Store }{store} })
}

// failure returns why a check fails on a store, or "".
func failure(t *testing.T, c check, store segment.Store) string {
	r, done := &recorder{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		c.run(r, store, store)
	}()
	<-done
	return r.failure
}

// A recorder ends a check at its failure, and lets the test go on.
type recorder struct {
	testing.TB
	failure string
}

func (r *recorder) Fatalf(format string, args ...any) {
	r.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// A faulty store has the one fault that it is named for.
type faulty struct {
	*fakestore.Store
	fault string
}

func (f faulty) Get(ctx context.Context, name string) (segment.Counter, error) {
	c, err := f.Store.Get(ctx, name)
	if f.fault == "hides a missing counter" {
		err = nil
	}
	return c, err
}

func (f faulty) List(ctx context.Context) ([]segment.Counter, error) {
	counters, err := f.Store.List(ctx)
	if f.fault == "lists out of order" {
		slices.Reverse(counters)
	}
	return counters, err
}

func (f faulty) Create(ctx context.Context, c segment.Counter) error {
	switch f.fault {
	case "overwrites":
		_, _ = f.Store.Advance(ctx, c.Name, c.Last, 0)
	case "drops the zone":
		c.Zone = ""
	case "ignores case":
		c.Name = strings.ToLower(c.Name)
	}
	return f.Store.Create(ctx, c)
}

func (f faulty) Advance(ctx context.Context, name string, floor, n int64) (segment.Counter, error) {
	switch f.fault {
	case "rounds":
		floor = int64(float64(floor))
	case "reads, then writes":
		c, err := f.Get(ctx, name)
		time.Sleep(time.Millisecond)
		if err == nil {
			floor, n = max(c.Last, floor)+n, 0
		}
	}
	c, err := f.Store.Advance(ctx, name, floor, n)
	if f.fault == "hides an overflow" && errors.Is(err, segment.ErrExhausted) {
		err = errors.New("out of range")
	}
	return c, err
}

func (f faulty) AdvanceOrJump(ctx context.Context, r segment.Request) (segment.Grant, error) {
	switch f.fault {
	case "forgets the largest jump":
		r.Jump = 900
	case "ignores the caller's server":
		r.Server = ""
	case "ignores the day":
		r.Day = 0
	case "never jumps":
		r.MaxJump = 0
	}
	return f.Store.AdvanceOrJump(ctx, r)
}

func TestEachFaultFailsItsCheck(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for fault, test := range map[string]func(subject){
		"hides a missing counter":     missingCounterIsNotFound,
		"overwrites":                  firstCreateStays,
		"drops the zone":              countersComeBackWhole,
		"rounds":                      advanceAddsAboveTheFloor,
		"hides an overflow":           overflowIsExhausted,
		"lists out of order":          namesAreDistinctAndListedInOrder,
		"ignores case":                namesAreDistinctAndListedInOrder,
		"reads, then writes":          racingWritesShareNoNumber,
		"forgets the largest jump":    sameServerMakesNoJump,
		"ignores the caller's server": callersServerCountsUntilOneIsKept,
		"ignores the day":             jumpIsRepeatedOnTheNextDay,
		"never jumps": func(s subject) {
			jumpsOnce(s, func() (a, b segment.Store) {
				f := s.a.(faulty)
				f.Store = f.Replica()
				return f, f
			})
		},
	} {
		if failure(t, check{test: test}, faulty{fakestore.New(), fault}) == "" {
			t.Errorf("a store that %s passed", fault)
		}
	}
}
