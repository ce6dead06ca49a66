// Package storetest checks that a [segment.Store] keeps its contract. Every store in Firn
// passes it; run it on your own.
//
// It cannot show that a store keeps its writes through a crash.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/segment"
)

// Run checks a store in subtests of t. Each call of open must return a store on the
// same data, as another process would get it: on its own connection, if it has one. The
// checks of [segment.Jumper] are skipped for a store that is not one.
//
// The data need not be empty. Run writes only to new counters whose names start with
// "storetest-", and leaves them behind, since a Store cannot delete.
func Run(t *testing.T, open func(t *testing.T) segment.Store) {
	t.Helper()
	a, b := open(t), open(t)
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			if err := c.run(t.Context(), a, b); errors.Is(err, errNoIdentity) {
				t.Skip(err)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

// RunFailover checks that a [segment.Jumper] jumps once on a new server. It calls
// failover once, which must put another server with all of the data behind open's stores.
func RunFailover(t *testing.T, open func(t *testing.T) segment.Store, failover func()) {
	t.Helper()
	c := check{test: func(ctx context.Context, s subject) error {
		return jumpsOnce(ctx, s, func() (a, b segment.Store) {
			failover()
			return open(t), open(t)
		})
	}}
	if err := c.run(t.Context(), open(t), open(t)); err != nil {
		t.Error(err)
	}
}

type check struct {
	name string
	test func(context.Context, subject) error
}

var checks = []check{
	{"MissingCounterIsNotFound", missingCounterIsNotFound},
	{"FirstCreateStays", firstCreateStays},
	{"CountersComeBackWhole", countersComeBackWhole},
	{"AdvanceAddsAboveTheFloor", advanceAddsAboveTheFloor},
	{"OverflowIsExhausted", overflowIsExhausted},
	{"NamesAreDistinctAndListedInOrder", namesAreDistinctAndListedInOrder},
	{"RacingWritesShareNoNumber", racingWritesShareNoNumber},
	{"GeneratorsNeverCollide", generatorsNeverCollide},
	{"SameServerMakesNoJump", sameServerMakesNoJump},
	{"JumpIsRepeatedOnTheNextDay", jumpIsRepeatedOnTheNextDay},
	{"CallersServerCountsUntilOneIsKept", callersServerCountsUntilOneIsKept},
}

func (c check) run(ctx context.Context, a, b segment.Store) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return c.test(ctx, subject{a, b, "storetest-" + strings.ToLower(rand.Text()[:12])})
}

// A subject is a new counter's name, and the store as two processes see it. What a
// writes, b must read.
type subject struct {
	a, b segment.Store
	name string
}

// at returns the subject's counter with a value.
func (s subject) at(last int64) segment.Counter {
	return segment.Counter{Name: s.name, Last: last, Stride: 1}
}

// stores checks that b reads want.
func (s subject) stores(ctx context.Context, want segment.Counter) error {
	got, err := s.b.Get(ctx, want.Name)
	return expect("Get", got, err, want)
}

func expect[T comparable](call string, got T, err error, want T) error {
	if err != nil {
		return fmt.Errorf("%s: %w", call, err)
	}
	if got != want {
		return fmt.Errorf("%s returned %+v, want %+v", call, got, want)
	}
	return nil
}

func expectError(call string, err, want error) error {
	if !errors.Is(err, want) {
		return fmt.Errorf("%s returned the error %v, want one that wraps %q", call, err, want) //nolint:errorlint // It may be nil.
	}
	return nil
}

const racers = 8

// race runs f for each racer at once, half of them on each store.
func (s subject) race(f func(racer int, store segment.Store) error) error {
	errs := make([]error, racers)
	var running sync.WaitGroup
	for i := range errs {
		running.Add(1)
		go func() {
			defer running.Done()
			errs[i] = f(i, []segment.Store{s.a, s.b}[i%2])
		}()
	}
	running.Wait()
	return errors.Join(errs...)
}
