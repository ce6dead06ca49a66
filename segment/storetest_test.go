package segment_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/storetest"
)

// faultVariable gives the store of TestConformance a fault.
const faultVariable = "FIRN_TEST_STORE_FAULT"

func TestConformance(t *testing.T) {
	store := faulty{newFakeStore(), os.Getenv(faultVariable)}
	open := func(*testing.T) segment.Store { return store }
	storetest.Run(t, open)
	t.Run("Failover", func(t *testing.T) { storetest.RunFailover(t, open, func() { store.fakeStore = store.Replica() }) })
	t.Run("NoJumper", func(t *testing.T) {
		storetest.Run(t, func(*testing.T) segment.Store { return struct{ segment.Store }{store} })
	})
}

// A faulty store has the one fault that it is named for.
type faulty struct {
	*fakeStore
	fault string
}

func (f faulty) Get(ctx context.Context, name string) (segment.Counter, error) {
	c, err := f.fakeStore.Get(ctx, name)
	if f.fault == "hides a missing counter" {
		err = nil
	}
	return c, err
}

func (f faulty) List(ctx context.Context) ([]segment.Counter, error) {
	counters, err := f.fakeStore.List(ctx)
	if f.fault == "lists out of order" {
		slices.Reverse(counters)
	}
	return counters, err
}

func (f faulty) Create(ctx context.Context, c segment.Counter) error {
	switch f.fault {
	case "overwrites":
		_, _ = f.fakeStore.Advance(ctx, c.Name, c.Last, 0)
	case "drops the zone":
		c.Zone = ""
	case "ignores case":
		c.Name = strings.ToLower(c.Name)
	}
	return f.fakeStore.Create(ctx, c)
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
	c, err := f.fakeStore.Advance(ctx, name, floor, n)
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
	return f.fakeStore.AdvanceOrJump(ctx, r)
}

func TestEachFaultFailsItsConformanceCheck(t *testing.T) {
	for fault, name := range map[string]string{
		"hides a missing counter":     "MissingCounterIsNotFound",
		"overwrites":                  "FirstCreateStays",
		"drops the zone":              "CountersComeBackWhole",
		"rounds":                      "AdvanceAddsAboveTheFloor",
		"hides an overflow":           "OverflowIsExhausted",
		"lists out of order":          "NamesAreDistinctAndListedInOrder",
		"ignores case":                "NamesAreDistinctAndListedInOrder",
		"reads, then writes":          "RacingWritesShareNoNumber",
		"forgets the largest jump":    "SameServerMakesNoJump",
		"ignores the caller's server": "CallersServerCountsUntilOneIsKept",
		"ignores the day":             "JumpIsRepeatedOnTheNextDay",
		"never jumps":                 "Failover",
	} {
		child := exec.Command(os.Args[0], "-test.run=^TestConformance$/^"+name+"$")
		child.Env = append(os.Environ(), faultVariable+"="+fault)
		if out, _ := child.CombinedOutput(); !strings.Contains(string(out), "--- FAIL: TestConformance/"+name) {
			t.Errorf("a store that %s passed %s:\n%s", fault, name, out)
		}
	}
}
