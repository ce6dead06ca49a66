// Package storetest checks that a [segment.Store] keeps its contract. Every store in Firn
// passes it; run it on your own.
//
// It cannot show that a store keeps its writes through a crash.
package storetest

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/internal/await"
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
		t.Run(c.name, func(t *testing.T) { c.test(newSubject(t, a, b)) })
	}
}

// RunFailover checks that a [segment.Jumper] jumps once on a new server. It calls
// failover once, which must put another server with all of the data behind open's stores.
func RunFailover(t *testing.T, open func(t *testing.T) segment.Store, failover func()) {
	t.Helper()
	jumpsOnce(newSubject(t, open(t), open(t)), func() (a, b segment.Store) {
		failover()
		return open(t), open(t)
	})
}

var checks = []struct {
	name string
	test func(subject)
}{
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

func newSubject(t *testing.T, a, b segment.Store) subject {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	return subject{t, ctx, a, b, "storetest-" + strings.ToLower(rand.Text()[:12])}
}

// A subject is a new counter's name, and the store as two processes see it. What a
// writes, b must read.
type subject struct {
	*testing.T
	ctx  context.Context
	a, b segment.Store
	name string
}

func (s subject) client(n int) segment.Store { return []segment.Store{s.a, s.b}[n%2] }

// at returns the subject's counter with a value.
func (s subject) at(last int64) segment.Counter {
	return segment.Counter{Name: s.name, Last: last, Stride: 1}
}

// wantError checks that err wraps want, or that both are nil.
func (s subject) wantError(call string, err, want error) {
	if !errors.Is(err, want) {
		s.Fatalf("%s returned the error %v, want %v", call, err, want)
	}
}

// create stores a counter that is new, and reads it back.
func (s subject) create(c segment.Counter) {
	s.wantError("Create", s.a.Create(s.ctx, c), nil)
	s.wantStored(c)
}

// advance checks that an Advance returns and stores want.
func (s subject) advance(floor, n int64, want segment.Counter) {
	if got, err := s.a.Advance(s.ctx, want.Name, floor, n); err != nil || got != want {
		s.Fatalf("Advance(floor %d, n %d) = %+v, %v; want %+v", floor, n, got, err, want)
	}
	s.wantStored(want)
}

func (s subject) wantStored(want segment.Counter) {
	if got, err := s.b.Get(s.ctx, want.Name); err != nil || got != want {
		s.Fatalf("Get = %+v, %v; want %+v", got, err, want)
	}
}

const racers = 8

// race runs f for each racer at once, half of them on each store.
func (s subject) race(f func(racer int, store segment.Store) error) {
	s.wantError("a racing call", await.Each(racers, func(racer int) error { return f(racer, s.client(racer)) }), nil)
}
