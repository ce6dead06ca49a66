package storetest

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// high is a number that a float would round.
const high = 1<<53 + 1

func missingCounterIsNotFound(s subject) {
	_, err := s.a.Advance(s.ctx, s.name, 5, 5)
	s.wantError("Advance", err, segment.ErrNotFound)
	_, err = s.b.Get(s.ctx, s.name)
	s.wantError("Get", err, segment.ErrNotFound)
}

func firstCreateStays(s subject) {
	s.create(s.at(7))
	other := segment.Counter{Name: s.name, Last: 9, Stride: 2}
	s.wantError("a later Create", errors.Join(s.b.Create(s.ctx, other), s.a.Create(s.ctx, s.at(0))), nil)
	s.wantStored(s.at(7))
}

func countersComeBackWhole(s subject) {
	for _, want := range []segment.Counter{
		{Name: s.name + "-pinned", Last: high, Stride: 1 << 20, Remainder: 1<<20 - 1, RandomBits: 8},
		{Name: s.name + "-daily", Last: 2027010200000000042, Stride: 1, Digits: 6, Zone: "America/Argentina/Buenos_Aires"},
	} {
		s.create(want)
		want.Last++
		s.advance(0, 1, want)
		s.wantList(want.Name, want)
	}
}

// wantList checks that the counters whose names contain part are want, in that order.
func (s subject) wantList(part string, want ...segment.Counter) {
	got, err := s.b.List(s.ctx)
	got = slices.DeleteFunc(got, func(c segment.Counter) bool { return !strings.Contains(c.Name, part) })
	if err != nil || !slices.Equal(got, want) {
		s.Fatalf("List = %+v, %v; want %+v", got, err, want)
	}
}

func advanceAddsAboveTheFloor(s subject) {
	s.create(s.at(0))
	for _, c := range []struct{ floor, n, want int64 }{
		{0, 0, 0}, {0, 10, 10}, {9, 10, 20}, {100, 0, 100}, {99, 0, 100}, {900, 5, 905}, {high, 2, high + 2}, {high + 3, high, 2*high + 3},
	} {
		s.advance(c.floor, c.n, s.at(c.want))
	}
}

func overflowIsExhausted(s subject) {
	s.create(s.at(math.MaxInt64 - 5))
	_, err := s.a.Advance(s.ctx, s.name, 0, 6)
	s.wantError("Advance past the end", err, segment.ErrExhausted)
	s.advance(0, 5, s.at(math.MaxInt64))
	_, err = s.a.Advance(s.ctx, s.name, math.MaxInt64, 1)
	s.wantError("Advance at the end", err, segment.ErrExhausted)
	s.wantStored(s.at(math.MaxInt64))
}

func namesAreDistinctAndListedInOrder(s subject) {
	long := strings.Repeat("é", 52) // With the rest, 128 bytes.
	var want []segment.Counter
	for i, suffix := range []string{"á", long + "-b", "a", "{a}:b", "A", long + "-a", `a'; -- ? \ $1`, "%", "😀"} {
		want = append(want, segment.Counter{Name: s.name + suffix, Last: int64(i), Stride: 1})
		s.create(want[i])
	}
	slices.SortFunc(want, func(a, b segment.Counter) int { return strings.Compare(a.Name, b.Name) })
	s.wantList(s.name, want...)
}

// An error is a fair answer to a race, as on a cluster with several writers.
func racingWritesShareNoNumber(s subject) {
	granted := make([][]sqltype.ID, racers)
	s.race(func(racer int, store segment.Store) error {
		for tries := 1; len(granted[racer]) < 10; tries++ {
			err := store.Create(s.ctx, s.at(0))
			var c segment.Counter
			if err == nil {
				c, err = store.Advance(s.ctx, s.name, 0, 1)
			}
			if err == nil {
				granted[racer] = append(granted[racer], sqltype.ID(c.Last))
			} else if tries >= 100 {
				return err
			}
		}
		return nil
	})
	s.wantDistinct(slices.Concat(granted...))
}

func generatorsNeverCollide(s subject) {
	issued := make([]sqltype.ID, racers*200)
	s.race(func(racer int, store segment.Store) error {
		g, err := segment.OpenStore(s.ctx, store, s.name, segment.WithStep(5))
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(issued[racer*200:][:200], 10) {
			err = segment.ErrUnavailable
			for tries := 0; tries < 5 && errors.Is(err, segment.ErrUnavailable); tries++ {
				err = g.Fill(s.ctx, batch)
			}
			if err != nil {
				break
			}
		}
		return errors.Join(err, g.Close())
	})
	s.wantDistinct(issued)
}

func (s subject) wantDistinct(numbers []sqltype.ID) {
	if distinct := len(slices.Compact(slices.Sorted(slices.Values(numbers)))); distinct != len(numbers) {
		s.Fatalf("only %d of the %d numbers granted are distinct", distinct, len(numbers))
	}
}
