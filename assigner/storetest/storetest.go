// Package storetest checks that an [assigner.Store] keeps its contract. Every store
// in Firn passes it; run it on your own.
//
// It cannot show that a store keeps its writes through a crash, that an
// [assigner.FailoverStore] reports a new server after a failover, or that a call returns
// when its context ends while the network is stalled.
package storetest

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
)

// Run checks a store in subtests of t. Each call of open must return a store on the
// same data, as another process would get it: on its own connection, if it has one.
//
// The data need not be empty. Run writes only to new namespaces that contain
// "storetest-", and leaves them behind, since a Store cannot delete.
func Run(t *testing.T, open func(t *testing.T) assigner.Store) {
	t.Helper()
	a, b := open(t), open(t)
	all := checks
	if _, ok := a.(assigner.FailoverStore); ok {
		all = slices.Concat(checks, failoverChecks)
	}
	for _, c := range all {
		t.Run(c.name, func(t *testing.T) {
			if err := c.run(t.Context(), a, b); err != nil {
				t.Error(err)
			}
		})
	}
}

type check struct {
	name string
	test func(context.Context, subject) error
}

var checks = []check{
	{"ClockIsTheTimeAndMoves", clockIsTheTimeAndMoves},
	{"NewNamespaceIsEmpty", newNamespaceIsEmpty},
	{"FirstPinStays", firstPinStays},
	{"FirstCreateStays", firstCreateStays},
	{"RecordsComeBackWhole", recordsComeBackWhole},
	{"ListHasEveryRecord", listHasEveryRecord},
	{"SwapComparesOwnerAndUntil", swapComparesOwnerAndUntil},
	{"SwapIsReported", swapIsReported},
	{"SwapCreatesNothing", swapCreatesNothing},
	{"NamespacesAreDistinct", namespacesAreDistinct},
	{"RacingPinsAgree", racingPinsAgree},
	{"RacingClaimsHaveOneWinner", racingClaimsHaveOneWinner},
	{"EndedContextMisleadsNoCall", endedContextMisleadsNoCall},
	{"GeneratorsNeverCollide", generatorsNeverCollide},
	{"ImportsNeverCollide", importsNeverCollide},
}

func (c check) run(ctx context.Context, a, b assigner.Store) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	return c.test(ctx, subject{a, b, "storetest-" + strings.ToLower(rand.Text()[:12])})
}

// A subject is a new namespace as two processes see it. What a writes, b must read.
type subject struct {
	a, b      assigner.Store
	namespace string
}

// client shares the two stores among numbered racers.
func (s subject) client(n int) assigner.Store {
	if n%2 == 0 {
		return s.a
	}
	return s.b
}

// create stores a record that is new, and reads it back.
func (s subject) create(ctx context.Context, r assigner.Record) error {
	if err := s.a.Create(ctx, s.namespace, r); err != nil {
		return fmt.Errorf("Create(%+v): %w", r, err)
	}
	return s.wantRecord(ctx, "Create", r)
}

// swap makes a swap that matches. A store may deny it, but must have made it.
func (s subject) swap(ctx context.Context, old, next assigner.Record) error {
	if _, err := s.a.Swap(ctx, s.namespace, old, next); err != nil {
		return fmt.Errorf("Swap(%+v, %+v): %w", old, next, err)
	}
	return s.wantRecord(ctx, "a Swap that matches", next)
}

func (s subject) wantRecord(ctx context.Context, after string, want assigner.Record) error {
	got, found, err := s.b.Get(ctx, s.namespace, want.Worker)
	if err != nil || !found || !same(got, want) {
		return fmt.Errorf("after %s, Get(%q, %d) = %+v, %t, %v; want %+v", after, s.namespace, want.Worker, got, found, describe(err), want)
	}
	return nil
}

func (s subject) wantLayout(ctx context.Context, want string) error {
	if got, err := s.b.Layout(ctx, s.namespace); err != nil || got != want {
		return fmt.Errorf("Layout(%q) = %q, %v; want %q", s.namespace, got, describe(err), want)
	}
	return nil
}

func (s subject) wantList(ctx context.Context, want ...assigner.Record) error {
	got, err := s.b.List(ctx, s.namespace)
	if err != nil || len(got) != len(want) {
		return fmt.Errorf("List(%q) = %d records, %v; want %d", s.namespace, len(got), describe(err), len(want))
	}
	byWorker := map[int]assigner.Record{}
	for _, r := range got {
		byWorker[r.Worker] = r
	}
	for _, w := range want {
		if r, found := byWorker[w.Worker]; !found || !same(r, w) {
			return fmt.Errorf("List(%q) has %+v in place of %+v", s.namespace, r, w)
		}
	}
	return nil
}

// same allows a store any time zone.
func same(a, b assigner.Record) bool {
	a.Claimed, a.Renewed, b.Claimed, b.Renewed = a.Claimed.UTC(), a.Renewed.UTC(), b.Claimed.UTC(), b.Renewed.UTC()
	return a == b
}

func describe(err error) string {
	if err == nil {
		return "no error"
	}
	return "error: " + err.Error()
}
