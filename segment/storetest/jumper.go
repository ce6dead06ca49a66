package storetest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/firnid/firn/segment"
)

var errNoIdentity = errors.New("the store is not a Jumper, or its server has no identity")

func advanceOrJump(ctx context.Context, store segment.Store, r segment.Request) (segment.Grant, error) {
	jumper, ok := store.(segment.Jumper)
	if !ok {
		return segment.Grant{}, errNoIdentity
	}
	g, err := jumper.AdvanceOrJump(ctx, r)
	if err == nil && g.Server == "" {
		err = errNoIdentity
	}
	return g, errors.Join(err, g.Unsaved)
}

// A jumpCase is a request for ten numbers, and what should come of it.
type jumpCase struct {
	floor, jump, maxJump        int64
	day, maxDayJump             int64
	server                      string
	last, largestJump, skipping int64
}

func (s subject) jumps(ctx context.Context, cases ...jumpCase) error {
	for i, c := range cases {
		r := segment.Request{Name: s.name, Floor: c.floor, N: 10, Jump: c.jump, MaxJump: c.maxJump, Server: c.server, Day: c.day, MaxDayJump: c.maxDayJump}
		got, err := advanceOrJump(ctx, []segment.Store{s.a, s.b}[i%2], r)
		want := segment.Grant{Counter: s.at(c.last), Server: got.Server, Jump: c.largestJump, Skipped: c.skipping}
		if err := expect(fmt.Sprintf("AdvanceOrJump(%+v)", r), got, err, want); err != nil {
			return err
		}
		if err := s.stores(ctx, want.Counter); err != nil {
			return err
		}
	}
	return nil
}

func sameServerMakesNoJump(ctx context.Context, s subject) error {
	if _, err := advanceOrJump(ctx, s.a, segment.Request{Name: s.name, N: 1}); !errors.Is(err, errNoIdentity) {
		if err := expectError("AdvanceOrJump on a missing counter", err, segment.ErrNotFound); err != nil {
			return err
		}
	}
	if err := s.a.Create(ctx, s.at(0)); err != nil {
		return err
	}
	err := s.jumps(ctx,
		jumpCase{jump: 900, maxJump: high, last: 10, largestJump: 900},
		jumpCase{jump: 1000, maxJump: high, last: 20, largestJump: 1000},
		jumpCase{jump: 900, maxJump: high, floor: 50, last: 60, largestJump: 1000},
		jumpCase{jump: high, maxJump: high, last: 70, largestJump: high},
	)
	if err != nil {
		return err
	}
	listed, err := s.b.List(ctx)
	if i := slices.IndexFunc(listed, func(c segment.Counter) bool { return c.Stride < 1 }); i >= 0 {
		return fmt.Errorf("List returned %+v, which is not a counter", listed[i])
	}
	return err
}

func callersServerCountsUntilOneIsKept(ctx context.Context, s subject) error {
	if err := s.a.Create(ctx, s.at(0)); err != nil {
		return err
	}
	return s.jumps(ctx,
		jumpCase{server: "old", jump: 1000, maxJump: 900, floor: 50, last: 960, largestJump: 1000, skipping: 900},
		jumpCase{server: "old", jump: 1000, maxJump: 900, last: 970, largestJump: 1000},
	)
}

func jumpIsRepeatedOnTheNextDay(ctx context.Context, s subject) error {
	if err := s.a.Create(ctx, s.at(0)); err != nil {
		return err
	}
	return s.jumps(ctx,
		jumpCase{server: "old", jump: 500, maxJump: 100, floor: 1000, day: 1000, maxDayJump: 200, last: 1110, largestJump: 500, skipping: 100},
		jumpCase{floor: 1500, day: 1000, maxDayJump: 200, last: 1510, largestJump: 500},
		jumpCase{floor: 2000, day: 2000, maxDayJump: 200, last: 2210, largestJump: 500, skipping: 200},
		jumpCase{floor: 3000, day: 3000, maxDayJump: 200, last: 3010, largestJump: 500},
	)
}

func jumpsOnce(ctx context.Context, s subject, failover func() (a, b segment.Store)) error {
	if err := s.a.Create(ctx, s.at(0)); err != nil {
		return err
	}
	if err := s.jumps(ctx, jumpCase{jump: 5000, last: 10, largestJump: 5000}); err != nil {
		return err
	}
	s.a, s.b = failover()
	// A plain Advance must leave the jump to whoever comes next.
	got, err := s.a.Advance(ctx, s.name, 0, 10)
	if err := expect("Advance", got, err, s.at(20)); err != nil {
		return err
	}
	err = s.race(func(_ int, store segment.Store) error {
		g, err := advanceOrJump(ctx, store, segment.Request{Name: s.name, N: 10, Jump: 100, MaxJump: high})
		if err == nil && g.Last-10 < 5020 {
			err = fmt.Errorf("the new server granted %d, which is below the jump", g.Last)
		}
		return err
	})
	return errors.Join(err, s.stores(ctx, s.at(5020+10*racers)))
}
