//go:build go1.25

package core_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/segment"
)

// onFakeTime runs f with a store whose faults it sets. A goroutine that outlives
// Close fails the test.
func onFakeTime(t *testing.T, f func(*testing.T, *flaky)) {
	store := newFlaky(t)
	synctest.Test(t, func(t *testing.T) { f(t, store) })
}

var errDown = errors.New("the cable is cut")

// A flaky store is one in memory whose replies can be lost or late, for tests that
// run on fake time.
type flaky struct {
	segment.Store

	mu     sync.Mutex
	fault  fault
	writes int
}

type fault struct {
	down    bool          // nothing gets through
	lost    bool          // a write is applied and reported as failed
	retried bool          // a write is applied twice
	delay   time.Duration // before the reply to a write, whatever its context says
}

func newFlaky(t *testing.T) *flaky {
	t.Helper()
	return &flaky{Store: newMemoryStore(t)}
}

func (f *flaky) set(fault fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.fault = fault
}

// count adds to the number of writes, and returns it with the fault in force.
func (f *flaky) count(add int) (int, fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.writes += add
	return f.writes, f.fault
}

func (f *flaky) Get(ctx context.Context, name string) (segment.Counter, error) {
	if _, fault := f.count(0); fault.down {
		return segment.Counter{}, errDown
	}
	return f.Store.Get(ctx, name)
}

func (f *flaky) Advance(ctx context.Context, name string, floor, n int64) (segment.Counter, error) {
	_, fault := f.count(1)
	if fault.down {
		return segment.Counter{}, errDown
	}
	c, err := f.Store.Advance(ctx, name, floor, n)
	if fault.retried {
		c, err = f.Store.Advance(ctx, name, floor, n)
	}
	time.Sleep(fault.delay)
	if fault.lost {
		return c, errDown
	}
	return c, err
}
