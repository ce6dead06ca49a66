package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// high is a number that a float would round.
const high = 1<<53 + 1

func missingCounterIsNotFound(ctx context.Context, s subject) error {
	_, advanced := s.a.Advance(ctx, s.name, 5, 5)
	_, got := s.b.Get(ctx, s.name)
	return errors.Join(expectError("Advance", advanced, segment.ErrNotFound), expectError("Get", got, segment.ErrNotFound))
}

func firstCreateStays(ctx context.Context, s subject) error {
	other := segment.Counter{Name: s.name, Last: 9, Stride: 2}
	return errors.Join(s.a.Create(ctx, s.at(7)), s.b.Create(ctx, other), s.a.Create(ctx, s.at(0)), s.stores(ctx, s.at(7)))
}

func countersComeBackWhole(ctx context.Context, s subject) error {
	for _, want := range []segment.Counter{
		{Name: s.name + "-pinned", Last: high, Stride: 1 << 20, Remainder: 1<<20 - 1, RandomBits: 8},
		{Name: s.name + "-daily", Last: 2027010200000000042, Stride: 1, Digits: 6, Zone: "America/Argentina/Buenos_Aires"},
	} {
		if err := errors.Join(s.a.Create(ctx, want), s.stores(ctx, want)); err != nil {
			return err
		}
		want.Last++
		got, err := s.a.Advance(ctx, want.Name, 0, 1)
		if err := errors.Join(expect("Advance", got, err, want), s.lists(ctx, want.Name, want)); err != nil {
			return err
		}
	}
	return nil
}

// lists checks that the counters whose names contain part are want, in that order.
func (s subject) lists(ctx context.Context, part string, want ...segment.Counter) error {
	got, err := s.b.List(ctx)
	if err != nil {
		return fmt.Errorf("List: %w", err)
	}
	if got = slices.DeleteFunc(got, func(c segment.Counter) bool { return !strings.Contains(c.Name, part) }); !slices.Equal(got, want) {
		return fmt.Errorf("List returned %+v, want %+v", got, want)
	}
	return nil
}

func advanceAddsAboveTheFloor(ctx context.Context, s subject) error {
	if err := s.a.Create(ctx, s.at(0)); err != nil {
		return err
	}
	for _, c := range []struct{ floor, n, want int64 }{
		{0, 0, 0}, {0, 10, 10}, {9, 10, 20}, {100, 0, 100}, {99, 0, 100}, {900, 5, 905}, {high, 2, high + 2}, {high + 3, high, 2*high + 3},
	} {
		got, err := s.a.Advance(ctx, s.name, c.floor, c.n)
		call := fmt.Sprintf("Advance(floor %d, n %d)", c.floor, c.n)
		if err := errors.Join(expect(call, got, err, s.at(c.want)), s.stores(ctx, s.at(c.want))); err != nil {
			return err
		}
	}
	return nil
}

func overflowIsExhausted(ctx context.Context, s subject) error {
	if err := s.a.Create(ctx, s.at(math.MaxInt64-5)); err != nil {
		return err
	}
	_, tooFar := s.a.Advance(ctx, s.name, 0, 6)
	got, err := s.a.Advance(ctx, s.name, 0, 5)
	_, beyond := s.a.Advance(ctx, s.name, math.MaxInt64, 1)
	return errors.Join(expectError("Advance past the end", tooFar, segment.ErrExhausted), expect("Advance to the end", got, err, s.at(math.MaxInt64)),
		expectError("Advance at the end", beyond, segment.ErrExhausted), s.stores(ctx, s.at(math.MaxInt64)))
}

func namesAreDistinctAndListedInOrder(ctx context.Context, s subject) error {
	long := strings.Repeat("é", 52) // With the rest, 128 bytes.
	var want []segment.Counter
	for i, suffix := range []string{"á", long + "-b", "a", "{a}:b", "A", long + "-a", `a'; -- ? \ $1`, "%", "😀"} {
		c := segment.Counter{Name: s.name + suffix, Last: int64(i), Stride: 1}
		if err := errors.Join(s.a.Create(ctx, c), s.stores(ctx, c)); err != nil {
			return err
		}
		want = append(want, c)
	}
	slices.SortFunc(want, func(a, b segment.Counter) int { return strings.Compare(a.Name, b.Name) })
	return s.lists(ctx, s.name, want...)
}

// An error is a fair answer to a race, as on a cluster with several writers.
func racingWritesShareNoNumber(ctx context.Context, s subject) error {
	granted := make([][]int64, racers)
	err := s.race(func(racer int, store segment.Store) error {
		for tries := 1; len(granted[racer]) < 10; tries++ {
			err := store.Create(ctx, s.at(0))
			var c segment.Counter
			if err == nil {
				c, err = store.Advance(ctx, s.name, 0, 1)
			}
			if err == nil {
				granted[racer] = append(granted[racer], c.Last)
			} else if tries >= 100 {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, distinct(slices.Concat(granted...)))
}

func generatorsNeverCollide(ctx context.Context, s subject) error {
	issued := make([]sqltype.ID, racers*200)
	err := s.race(func(racer int, store segment.Store) error {
		g, err := segment.OpenStore(ctx, store, s.name, segment.WithStep(5))
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(issued[racer*200:][:200], 10) {
			err = segment.ErrUnavailable
			for tries := 0; tries < 5 && errors.Is(err, segment.ErrUnavailable); tries++ {
				err = g.Fill(ctx, batch)
			}
			if err != nil {
				break
			}
		}
		return errors.Join(err, g.Close())
	})
	if err != nil {
		return err
	}
	return distinct(issued)
}

func distinct[T ~int64](numbers []T) error {
	slices.Sort(numbers)
	for i := 1; i < len(numbers); i++ {
		if numbers[i] == numbers[i-1] {
			return fmt.Errorf("%d was granted twice", numbers[i])
		}
	}
	return nil
}
