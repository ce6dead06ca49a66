//go:build go1.25

package assigner

import (
	"context"
	"maps"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/sqltype"
)

const (
	aboveFence = "firn: issuing IDs above the fence, with early timestamps"
	caughtUp   = "firn: timestamps are no longer early"
	lostLease  = "firn: lost the lease; claiming a worker again"
	newLease   = "firn: leased a new worker"
)

// A cluster is a rig whose store can fail over.
type cluster struct {
	*rig
	server  atomic.Int64
	started time.Time
	calls   atomic.Int64 // other than swaps and reads of the clock
	swapped func()       // if set, it runs after each swap
}

func withCluster(t *testing.T, f func(*testing.T, *cluster)) {
	withRig(t, func(t *testing.T, r *rig) {
		c := &cluster{rig: r}
		r.store = c
		f(t, c)
	})
}

func (c *cluster) SwapAndIdentify(ctx context.Context, namespace string, old, next Record) (bool, Server, error) {
	swapped, err := c.Swap(ctx, namespace, old, next)
	now, _ := c.Now(ctx)
	if c.swapped != nil {
		c.swapped()
	}
	return swapped, Server{ID: strconv.FormatInt(c.server.Load(), 10), Now: now, Started: c.started}, err
}

func (c *cluster) Get(ctx context.Context, namespace string, worker int) (Record, bool, error) {
	c.calls.Add(1)
	return c.rig.Get(ctx, namespace, worker)
}

// backUp returns a function that puts the records back as they are now.
func (c *cluster) backUp() (restore func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	backup := maps.Clone(c.records)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.records = maps.Clone(backup)
	}
}

// replica returns a function that fails over to a server with the records as they are now.
func (c *cluster) replica(opts ...Option) (failOver func()) {
	c.open(opts...).Close() // The replica knows the first server.
	time.Sleep(time.Second)
	restore := c.backUp()
	return func() {
		restore()
		c.server.Add(1)
	}
}

// wantEarly checks that g's next ID comes at once, and is about d ahead.
func (c *cluster) wantEarly(g *Generator, d time.Duration) sqltype.ID {
	c.t.Helper()
	ids, took := c.take(g, 1)
	early, s := -c.age(ids[0]), g.Status()
	if took != 0 || early > d || early < d-time.Second-c.layout.Tick || (s.Early-early).Abs() > c.layout.Tick || !s.Healthy || s.Err != nil {
		c.t.Fatalf("an ID took %v and is %v early; want %v; the status is %+v", took, early, d, s)
	}
	return ids[0]
}
