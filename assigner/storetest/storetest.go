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
		t.Run(c.name, func(t *testing.T) { c.run(t, a, b) })
	}
}

type check struct {
	name string
	test func(subject)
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

func (c check) run(t testing.TB, a, b assigner.Store) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	c.test(subject{t, ctx, a, b, "storetest-" + strings.ToLower(rand.Text()[:12])})
}

// A subject is a new namespace as two processes see it. What a writes, b must read.
type subject struct {
	testing.TB
	ctx       context.Context
	a, b      assigner.Store
	namespace string
}

// client shares the two stores among numbered racers.
func (s subject) client(n int) assigner.Store { return []assigner.Store{s.a, s.b}[n%2] }

func (s subject) must(call string, err error) {
	if err != nil {
		s.Fatalf("in namespace %q, %s: %v", s.namespace, call, err)
	}
}

// create stores a record that is new, and reads it back.
func (s subject) create(r assigner.Record) {
	s.must("Create", s.a.Create(s.ctx, s.namespace, r))
	s.wantRecord("Create", r)
}

// swap makes a swap that matches. A store may deny it, but must have made it.
func (s subject) swap(old, next assigner.Record) (reported bool) {
	reported, err := s.a.Swap(s.ctx, s.namespace, old, next)
	s.must("Swap", err)
	s.wantRecord("a Swap that matches", next)
	return reported
}

func (s subject) wantRecord(after string, want assigner.Record) {
	if got, found, err := s.b.Get(s.ctx, s.namespace, want.Worker); err != nil || !found || !same(got, want) {
		s.Fatalf("after %s, Get(%q, %d) = %+v, %t, %v; want %+v", after, s.namespace, want.Worker, got, found, err, want)
	}
}

func (s subject) wantLayout(want string) {
	if got, err := s.b.Layout(s.ctx, s.namespace); err != nil || got != want {
		s.Fatalf("Layout(%q) = %q, %v; want %q", s.namespace, got, err, want)
	}
}

func (s subject) wantList(want ...assigner.Record) {
	got, err := s.b.List(s.ctx, s.namespace)
	if err != nil || len(got) != len(want) {
		s.Fatalf("List(%q) = %d records, %v; want %d", s.namespace, len(got), err, len(want))
	}
	for _, w := range want {
		if !slices.ContainsFunc(got, func(r assigner.Record) bool { return same(r, w) }) {
			s.Fatalf("List(%q) = %+v, which lacks %+v", s.namespace, got, w)
		}
	}
}

// same allows a store any time zone.
func same(a, b assigner.Record) bool {
	a.Claimed, a.Renewed, b.Claimed, b.Renewed = a.Claimed.UTC(), a.Renewed.UTC(), b.Claimed.UTC(), b.Renewed.UTC()
	return a == b
}
