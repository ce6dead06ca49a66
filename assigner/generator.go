package assigner

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/health"
	"github.com/firnid/firn/internal/window"
	"github.com/firnid/firn/sqltype"
)

const (
	// grace is how long callers wait for a renewal, once per outage, before they
	// take IDs from the reserve.
	grace = time.Second

	// waitTimeout is how long a call waits for the store when there is no reserve.
	waitTimeout = 3 * time.Second
)

// closeTimeout is how long Close gives the store to release the worker.
func (g *Generator) closeTimeout() time.Duration {
	if g.file != nil { // It has two files to sync.
		return 4 * time.Second
	}
	return 2 * time.Second
}

// A Generator issues IDs that strictly increase, across goroutines and changes of
// worker. It is safe for concurrent use. Share one among all of a process's
// database handles, and close it before its store.
type Generator struct {
	window window.Window // the rest of the current tick, while callers are busy

	cfg     config
	sys     system
	file    *leaseFile    // nil unless the store is a SQLite file
	wake    chan struct{} // asks the renewer to renew now
	stop    func()        // asks the renewer to release and return
	stopped chan struct{} // closed once it has
	stopErr error         // set before stopped is closed
	reserve health.Alarm
	waited  atomic.Int64 // by callers, as a Duration

	mu       sync.Mutex
	minter   mint.Minter
	clock    clock
	burst    burst
	catchUp  int64         // the tick by which timestamps are no longer early
	changed  chan struct{} // closed and replaced when a waiting caller should look again
	graceEnd time.Duration // on the monotonic clock; zero outside an outage
	failure  error         // of the renewer's last attempt
	failures int
	closed   bool
}

var _ sqltype.Source = (*Generator)(nil)

// Next returns a new ID. It does not wait for the store while the lease is healthy,
// and sleeps only if a burst has run a second ahead of the clock. On a SQLite file, a
// call outside a transaction waits for one write, at most twice an hour.
//
// When renewals have failed for most of a lease, Next waits one second, once, and
// then issues from the reserve. With that empty it waits three seconds and returns
// [ErrUnavailable]. It also fails with [ErrClosed] and [ErrLayoutExhausted],
// and when ctx ends during a wait.
func (g *Generator) Next(ctx context.Context) (sqltype.ID, error) {
	if id, ok := g.window.Take(); ok {
		return sqltype.ID(id), nil
	}
	var one [1]sqltype.ID
	err := g.fill(ctx, one[:])
	return one[0], err
}

// Fill puts a new ID in every element of dst, in increasing order. It waits and
// fails as [Generator.Next] does, and after an error dst is all zeros.
func (g *Generator) Fill(ctx context.Context, dst []sqltype.ID) error {
	if first, ok := g.window.TakeRun(len(dst)); ok {
		mint.Count(dst, first)
		return nil
	}
	err := g.fill(ctx, dst)
	if err != nil {
		clear(dst)
	}
	return err
}

// fill issues IDs into dst, and waits whenever there are none.
func (g *Generator) fill(ctx context.Context, dst []sqltype.ID) (err error) {
	if g.file != nil && g.file.due.Load() {
		g.moveLongRecord(ctx)
	}
	for waited := time.Duration(0); ; {
		var d delay
		n := g.issue(dst, &d)
		if d.fromReserve {
			g.reserve.Raise(g.cfg.log, "firn: issuing IDs from the reserve, with stale timestamps", d.cause)
		}
		if dst = dst[n:]; d.err != nil || len(dst) == 0 {
			return d.err
		}
		if n > 0 {
			waited = 0
		}
		if d.forStore && waited >= waitTimeout {
			return fmt.Errorf("assigner: %w: %w", ErrUnavailable, d.cause)
		}

		start := g.sys.now().mono
		g.sys.wait(ctx, d.changed, d.pause)
		took := g.sys.now().mono - start
		g.waited.Add(int64(took))
		if err := ctx.Err(); err != nil {
			if d.forStore {
				return fmt.Errorf("assigner: %w while waiting for the store: %w", err, d.cause)
			}
			return fmt.Errorf("assigner: %w while waiting for the next tick", err)
		}
		if d.forStore {
			// Time that the process spent paused is not the store's fault.
			waited += min(took, d.pause)
		}
	}
}

// Close stops issuing IDs and frees the worker. It waits until the clock has passed
// the last ID, so that a restart issues larger ones, unless timestamps are early (see
// [Status]). Then it waits at most two seconds for the store, or four for a SQLite
// file. After an error the worker frees up when its lease ends.
//
// Later calls do nothing and return nil.
func (g *Generator) Close() error {
	g.lock()
	again := g.closed
	g.closed = true
	if g.burst.timer != nil {
		g.burst.timer.Stop()
	}
	g.notify()
	g.mu.Unlock()

	g.stop()
	// The limit is for a driver that ignores its context. It is generous enough for
	// a clock that is running slow.
	lead := time.Duration(g.cfg.leadTicks+1) * g.cfg.layout.Tick
	g.sys.wait(context.Background(), g.stopped, lead+lead/8+g.closeTimeout()+time.Second)
	if again {
		return nil
	}
	select {
	case <-g.stopped:
		return g.stopErr
	default:
		return fmt.Errorf("assigner: release the worker: %w", await.ErrNoAnswer)
	}
}

// notify wakes the callers that are waiting. g.mu must be held.
func (g *Generator) notify() {
	close(g.changed)
	g.changed = make(chan struct{})
}
