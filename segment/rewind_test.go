//go:build go1.25

package segment_test

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func TestSizeOfTheJump(t *testing.T) {
	for name, c := range map[string]struct {
		opts  []segment.Option
		taken int64
		want  sqltype.ID
	}{
		"a million":               {nil, 10, 10 + million + 1},
		"a million with a stride": {[]segment.Option{segment.WithRemainder(0, 4)}, 10, 4 * (10 + million + 1)},
		"many large ranges":       {nil, million, 17*million + 1},
		"a sixteenth of the room": {[]segment.Option{segment.WithStart(math.MaxInt64 - 1609)}, 10, math.MaxInt64 - 1499},
		"as stated":               {[]segment.Option{segment.WithJump(50)}, million, million + 51},
		"none":                    {[]segment.Option{segment.WithJump(0)}, 10, 11},
	} {
		t.Run(name, func(t *testing.T) {
			store, opts := newFakeStore(), append([]segment.Option{segment.WithoutCache()}, c.opts...)
			check(t, errOf(open(t, store, opts...).NextRangeOf(t.Context(), c.taken)))
			promoted := store.Replica()
			wantNext(t, open(t, promoted, opts...), c.want)
			if id := take(t, open(t, promoted, opts...), 1)[0]; id > c.want+4 {
				t.Errorf("the second process jumped too, to %d", id)
			}
		})
	}
}

// A store that keeps no identity, as under an account that may not insert it.
type forgetful struct{ *fakeStore }

func (s *forgetful) AdvanceOrJump(ctx context.Context, r segment.Request) (segment.Grant, error) {
	c, err := s.Get(ctx, r.Name)
	s.Restore(newFakeStore())
	if err := errors.Join(err, s.Create(ctx, c)); err != nil {
		return segment.Grant{}, err
	}
	return s.fakeStore.AdvanceOrJump(ctx, r)
}

func TestRunningGeneratorJumpsWhereNoIdentityIsKept(t *testing.T) {
	store := &forgetful{newFakeStore()}
	g := open(t, store, segment.WithoutCache())
	wantNext(t, g, 1)
	store.fakeStore = store.Replica()
	wantNext(t, g, million+2)
	wantNext(t, g, million+3)
}

func TestRepairCoversTheLargeRangesOfOthers(t *testing.T) {
	store := newFakeStore()
	busy, idle := open(t, store, segment.WithoutCache()), open(t, store, segment.WithoutCache())
	check(t, errOf(busy.NextRangeOf(t.Context(), 2*million)))
	backup := store.Replica()
	wantNext(t, idle, 2*million+1)
	lost, err := busy.NextRangeOf(t.Context(), 2*million)
	check(t, err)
	store.Restore(backup)
	if id := take(t, idle, 1)[0]; id <= lost.Last {
		t.Errorf("%d is within %+v", id, lost)
	}
}

func TestFloorHidesNoRewind(t *testing.T) {
	store := newFakeStore()
	check(t, errOf(segment.Create(t.Context(), store, "orders")))
	backup := store.Replica()
	check(t, errOf(segment.Create(t.Context(), store, "orders", segment.WithStart(100))))
	idle := open(t, store, segment.WithStart(100), segment.WithoutCache())
	wantNext(t, open(t, store), 100)
	store.Restore(backup)
	wantNext(t, idle, 100+million)
}

func TestRepairWithNoJumpLeavesNoGap(t *testing.T) {
	store := newFakeStore()
	g, backup := open(t, store, segment.WithJump(0), segment.WithoutCache()), store.Replica()
	take(t, g, 10)
	store.Restore(backup)
	check(t, g.Close())
	wantNext(t, open(t, store), 11)
}

func TestRewindDropsTheBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := newFakeStore()
		check(t, errOf(segment.Create(t.Context(), store, "orders")))
		backup := store.Replica()
		g := open(t, struct{ segment.Store }{store}, segment.WithStep(100)) // Repair needs no Jumper.
		wantNext(t, g, 1)

		store.Restore(backup)
		check(t, errOf(store.Advance(t.Context(), "orders", 0, 50))) // Another process now has 2 as well.
		time.Sleep(nextCheck)
		wantNext(t, g, 100+million+1)
		if s := g.Status(); !s.Healthy || s.Issued != 2 {
			t.Errorf("got %+v", s)
		}
	})
}

// A store that cannot create a counter while locked is set.
type noInsert struct {
	*fakeStore
	locked atomic.Bool
}

var errDenied = errors.New("permission denied")

func (s *noInsert) Create(ctx context.Context, c segment.Counter) error {
	if s.locked.Load() {
		return errDenied
	}
	return s.fakeStore.Create(ctx, c)
}

func TestVanishedCounterThatCannotBeCreatedWaitsForAnOperator(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &noInsert{fakeStore: newFakeStore()}
		g, closing := open(t, store, segment.WithStep(100)), open(t, store, segment.WithStep(100))
		store.locked.Store(true)
		store.Restore(newFakeStore())
		wantErr(t, closing.Close(), segment.ErrRewound, "permission denied")

		time.Sleep(nextCheck)
		_, err := g.Next(t.Context())
		wantErr(t, err, segment.ErrUnavailable, "vanished")
		wantErr(t, err, segment.ErrRewound, "permission denied")
		if s := g.Status(); s.Healthy || s.Reserve != 0 {
			t.Errorf("got %+v", s)
		}

		check(t, store.fakeStore.Create(t.Context(), segment.Counter{Name: "orders", Stride: 1}))
		wantNext(t, g, 100+million+1)
	})
}

// A store that cannot be read while down is set.
type unreadable struct {
	*fakeStore
	down atomic.Bool
}

func (s *unreadable) Get(ctx context.Context, name string) (segment.Counter, error) {
	if s.down.Load() {
		<-ctx.Done()
		return segment.Counter{}, ctx.Err()
	}
	return s.fakeStore.Get(ctx, name)
}

func TestCheckThatHangsDelaysNoCallerAndFailsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := &unreadable{fakeStore: newFakeStore()}
		g := open(t, store, segment.WithoutCache())
		store.down.Store(true)
		time.Sleep(nextCheck)
		wantNext(t, g, 1)
		if s := g.Status(); s != (segment.Status{Healthy: true, Issued: 1}) {
			t.Errorf("got %+v", s)
		}
		check(t, g.Close())
	})
}

func TestMasterThatWasNeverSeenIsNotCreatedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		even, lost := newFakeStore(), &unreadable{fakeStore: newFakeStore()}
		check(t, errOf(segment.Create(t.Context(), even, "orders", segment.WithRemainder(0, 2))))
		lost.down.Store(true)
		g, err := segment.OpenMasters(t.Context(), []segment.Master{{Store: even}, {Store: lost, Remainder: 1}}, 2, "orders", segment.WithoutCache(), quiet)
		check(t, err)
		lost.down.Store(false)
		time.Sleep(time.Minute)
		wantNext(t, g, 2)
		wantNext(t, g, 4)
		check(t, g.Close())
		wantErr(t, errOf(lost.Get(t.Context(), "orders")), segment.ErrNotFound, "")
	})
}
