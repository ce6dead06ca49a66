package storetest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/firnid/firn/segment"
)

var errNoIdentity = errors.New("the store is not a Jumper, or its server has no identity")

func (s subject) advanceOrJump(store segment.Store, r segment.Request) (segment.Grant, error) {
	jumper, ok := store.(segment.Jumper)
	if !ok {
		return segment.Grant{}, errNoIdentity
	}
	r.Name = s.name
	g, err := jumper.AdvanceOrJump(s.ctx, r)
	if err == nil && g.Server == "" {
		err = errNoIdentity
	}
	return g, errors.Join(err, g.Unsaved)
}

// A jump is a request for ten numbers, and what should come of it.
type jump struct {
	segment.Request
	last, largestJump, skipped int64
}

// wantJumps makes the requests on a new counter, and calls stop if the store has no identity.
func (s subject) wantJumps(stop func(why ...any), jumps ...jump) {
	s.create(s.at(0))
	for i, j := range jumps {
		j.N = 10
		got, err := s.advanceOrJump(s.client(i), j.Request)
		want := segment.Grant{Counter: s.at(j.last), Server: got.Server, Jump: j.largestJump, Skipped: j.skipped}
		if errors.Is(err, errNoIdentity) {
			stop(err)
		} else if err != nil || got != want {
			s.Fatalf("AdvanceOrJump(%+v) = %+v, %v; want %+v", j.Request, got, err, want)
		}
		s.wantStored(want.Counter)
	}
}

func sameServerMakesNoJump(s subject) {
	if _, err := s.advanceOrJump(s.a, segment.Request{N: 1}); !errors.Is(err, errNoIdentity) {
		s.wantError("AdvanceOrJump on a missing counter", err, segment.ErrNotFound)
	}
	s.wantJumps(s.Skip,
		jump{segment.Request{Jump: 900, MaxJump: high}, 10, 900, 0},
		jump{segment.Request{Jump: 1000, MaxJump: high}, 20, 1000, 0},
		jump{segment.Request{Jump: 900, MaxJump: high, Floor: 50}, 60, 1000, 0},
		jump{segment.Request{Jump: high, MaxJump: high}, 70, high, 0})
	if listed, err := s.b.List(s.ctx); err != nil || slices.ContainsFunc(listed, func(c segment.Counter) bool { return c.Stride < 1 }) {
		s.Fatalf("List = %+v, %v; want only counters", listed, err)
	}
}

func callersServerCountsUntilOneIsKept(s subject) {
	s.wantJumps(s.Skip,
		jump{segment.Request{Server: "old", Jump: 1000, MaxJump: 900, Floor: 50}, 960, 1000, 900},
		jump{segment.Request{Server: "old", Jump: 1000, MaxJump: 900}, 970, 1000, 0})
}

func jumpIsRepeatedOnTheNextDay(s subject) {
	s.wantJumps(s.Skip,
		jump{segment.Request{Server: "old", Jump: 500, MaxJump: 100, Floor: 1000, Day: 1000, MaxDayJump: 200}, 1110, 500, 100},
		jump{segment.Request{Floor: 1500, Day: 1000, MaxDayJump: 200}, 1510, 500, 0},
		jump{segment.Request{Floor: 2000, Day: 2000, MaxDayJump: 200}, 2210, 500, 200},
		jump{segment.Request{Floor: 3000, Day: 3000, MaxDayJump: 200}, 3010, 500, 0})
}

func jumpsOnce(s subject, failover func() (a, b segment.Store)) {
	s.wantJumps(s.Fatal, jump{segment.Request{Jump: 5000}, 10, 5000, 0})
	s.a, s.b = failover()
	s.advance(0, 10, s.at(20)) // It must leave the jump to whoever comes next.
	s.race(func(_ int, store segment.Store) error {
		g, err := s.advanceOrJump(store, segment.Request{N: 10, Jump: 100, MaxJump: high})
		if err == nil && g.Last-10 < 5020 {
			err = fmt.Errorf("the new server granted %d, which is below the jump", g.Last)
		}
		return err
	})
	s.wantStored(s.at(5020 + 10*racers))
}
