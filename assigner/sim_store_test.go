//go:build go1.25

package assigner

import (
	"cmp"
	"context"
	"errors"
	"time"
)

var errNetwork = errors.New("simulated network failure")

// simStore is one host's way to the store, over a network that loses, delays and
// repeats requests and replies.
type simStore struct {
	s    *simulation
	host *simHost

	toOldServer float64 // the share of requests, in a split brain
	file        bool    // it leads to the lease file
}

// remote runs a request on the store zero or more times, sooner or later.
func remote[T any](ctx context.Context, c simStore, request func(*simServer) T) (reply T, _ error) {
	s := c.s
	applyOn := func(server *simServer) T {
		defer s.checkHighWater()
		return apply(server, request)
	}
	apply := func() T { return applyOn(c.reach()) }
	later := func(server func() *simServer) {
		s.network.spawn(func() {
			s.network.sleep(s.upTo(pick(s.world, s.lease/10, s.lease, 3*s.lease)))
			applyOn(server())
		})
	}
	fail := func() error {
		if deadline, _ := ctx.Deadline(); s.chance(0.3) {
			c.host.wait(ctx, nil, time.Until(deadline)) // Real time stands still here.
		}
		return cmp.Or(ctx.Err(), errNetwork)
	}

	c.host.sleep(s.upTo(s.latency))
	if s.down {
		return reply, fail()
	}
	fault := -1
	if s.chance(s.faultRate) {
		fault = s.IntN(6)
	}
	if c.file && fault == 3 { // A local write can be late, but does not come twice.
		fault = 2
	}
	switch fault {
	case 0: // The request is lost.
		return reply, fail()
	case 1: // The reply is lost.
		apply()
		return reply, fail()
	case 2: // The request arrives after its sender gave up.
		later(c.reach)
		return reply, fail()
	case 3: // The request is replayed, to the same server.
		server := c.reach()
		later(func() *simServer { return server })
		return applyOn(server), nil
	case 4: // The client loses the reply and retries by itself.
		apply()
		c.host.sleep(s.upTo(s.lease / 4))
	case 5: // The reply is late, and the client ignores its context.
		reply = apply()
		c.host.sleep(s.upTo(2 * s.lease))
		return reply, nil
	}
	reply = apply()
	c.host.sleep(s.upTo(s.latency))
	return reply, nil
}

func (c simStore) Now(ctx context.Context) (time.Time, error) {
	return remote(ctx, c, func(*simServer) time.Time { return c.s.network.time().Truncate(time.Millisecond) })
}

func (c simStore) Layout(ctx context.Context, namespace string) (string, error) {
	return remote(ctx, c, func(m *simServer) string { return m.layouts[namespace] })
}

func (c simStore) Pin(ctx context.Context, namespace, layout string) error {
	_, err := remote(ctx, c, func(m *simServer) error { return m.Pin(ctx, namespace, layout) })
	return err
}

func (c simStore) List(ctx context.Context, namespace string) ([]Record, error) {
	return remote(ctx, c, func(m *simServer) []Record {
		records, _ := m.List(ctx, namespace)
		return records
	})
}

func (c simStore) Get(ctx context.Context, namespace string, worker int) (Record, bool, error) {
	r, err := remote(ctx, c, func(m *simServer) *Record {
		if r, found, _ := m.Get(ctx, namespace, worker); found {
			return &r
		}
		return nil
	})
	return *cmp.Or(r, &Record{}), r != nil, err
}

func (c simStore) Create(ctx context.Context, namespace string, r Record) error {
	_, err := remote(ctx, c, func(m *simServer) error { return m.Create(ctx, namespace, r) })
	return err
}

func (c simStore) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	return remote(ctx, c, func(m *simServer) bool {
		swapped, _ := m.Swap(ctx, namespace, old, next)
		return swapped
	})
}
