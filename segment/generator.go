package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/sqltype"
)

// waitTimeout is how long a call waits for the store.
const waitTimeout = 3 * time.Second

// A Generator issues the IDs of one counter. With one master they strictly increase,
// across goroutines. It is safe for concurrent use. Close it before its store.
type Generator struct {
	buffer buffer // guarded by mu, but for its top

	cfg      config
	daily    *counter // nil unless the IDs are daily serials
	store    Store    // the first master's; nil for a RangeSource
	noRanges error    // why NextRange fails

	wake     chan struct{} // asks the refiller to look for work
	stop     func()
	stopped  chan struct{} // closed once the background work and its calls have ended
	closeErr error         // set before that
	waited   atomic.Int64  // nanoseconds

	mu         sync.Mutex
	waiters    []*waiter
	unbuffered int64 // IDs issued straight from a write
	inFlight   int64 // daily IDs that the fetch under way may bring
	failure    error // of the masters whose last attempt failed
	failures   int   // fetches in a row that no master served
	ended      error // why no more will be fetched
}

var _ sqltype.Source = (*Generator)(nil)

// A waiter is a call that needs the store.
type waiter struct {
	n       int64
	fresh   bool // its IDs must come from a write that begins after the call did
	ordered bool // such a write has begun

	done chan struct{} // closed once runs or err is set
	runs []run
	err  error
}

// Next returns a new ID. While IDs are buffered it neither blocks nor
// allocates, and the next range is fetched in the background. On a SQLite file, a
// call outside a transaction waits for that fetch.
//
// With none buffered it waits up to three seconds and returns [ErrUnavailable]. It
// also fails with [ErrClosed], [ErrExhausted] and [ErrMismatch], which are final, and
// when ctx ends during a wait. A daily counter is exhausted only until midnight.
func (g *Generator) Next(ctx context.Context) (sqltype.ID, error) {
	c := g.buffer.top.Load()
	rank, ok := c.window.Take()
	if ok && c.plain {
		return sqltype.ID(rank), nil
	}
	if !ok {
		return g.nextLocked(ctx)
	}
	return c.shape.id(rank), nil
}

func (g *Generator) nextLocked(ctx context.Context) (sqltype.ID, error) {
	// The window may have been shut only for another caller's turn. Shutting it
	// again would send that caller here, and so on for ever.
	g.mu.Lock()
	c := g.buffer.top.Load()
	rank, ok := c.window.Take()
	g.mu.Unlock()
	if ok {
		return c.shape.id(rank), nil
	}
	var one [1]sqltype.ID
	err := g.Fill(ctx, one[:])
	return one[0], err
}

// Fill puts a new ID in every element of dst, which may be of any size. What is not
// buffered is fetched in one write. It waits and fails as [Generator.Next] does, and
// after an error dst is all zeros and the buffered IDs are still there for others.
func (g *Generator) Fill(ctx context.Context, dst []sqltype.ID) error {
	var few [4]run
	runs, err := g.allocate(ctx, few[:0], int64(len(dst)), g.cfg.uncached)
	if err != nil {
		clear(dst)
		return err
	}
	for _, r := range runs {
		r.shape.fill(dst[:r.len()], r.after+1)
		dst = dst[r.len():]
	}
	return nil
}

// allocate appends n IDs to runs, from the buffer if it may and can.
func (g *Generator) allocate(ctx context.Context, runs []run, n int64, fresh bool) ([]run, error) {
	g.lock()
	buffered := n == 0 || !fresh && n <= g.buffer.size
	if err := g.ended; err != nil && (!buffered || errors.Is(err, ErrClosed)) {
		g.unlock()
		return nil, err
	}
	if buffered {
		runs = g.buffer.issue(runs, n)
		if b := &g.buffer; b.idle != nil && b.low() && g.ended == nil && g.failures == 0 && b.idle() {
			_, _ = g.wait(ctx, 0, false) // The caller has its IDs, and only keeps the application still.
			return runs, nil
		}
		if g.buffer.urgent() {
			await.Wake(g.wake)
		}
		g.unlock()
		return runs, nil
	}
	if err := g.exceedsDay(n); err != nil {
		g.unlock()
		return nil, err
	}
	return g.wait(ctx, n, fresh)
}

// wait waits for a fetch that brings n IDs. It needs g.lock, and releases it.
func (g *Generator) wait(ctx context.Context, n int64, fresh bool) ([]run, error) {
	w := &waiter{n: n, fresh: fresh, done: make(chan struct{})}
	g.waiters = append(g.waiters, w)
	await.Wake(g.wake)
	g.unlock()

	start := time.Now()
	defer func() { g.waited.Add(int64(time.Since(start))) }()

	// The wait is counted in slices, so that a pause of the whole process is not
	// blamed on the store.
	const slice = waitTimeout / 6
	tick := time.NewTicker(slice)
	defer tick.Stop()
	for waited := time.Duration(0); waited < waitTimeout && ctx.Err() == nil; waited += slice {
		select {
		case <-w.done:
			return w.runs, w.err
		case <-tick.C:
		case <-ctx.Done():
		}
	}

	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiters, w)
	if i < 0 { // It was answered just now.
		return w.runs, w.err
	}
	g.waiters = slices.Delete(g.waiters, i, i+1)
	cause := cmp.Or(g.failure, noAnswer(g.store))
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("segment: %w while waiting for the store: %w", err, cause)
	}
	return nil, fmt.Errorf("segment: %w: %w", ErrUnavailable, cause)
}

// end fails every call that needs the store, now and later. g.mu must be held.
func (g *Generator) end(cause error) {
	g.ended = fmt.Errorf("segment: %w", cause)
	g.serve(func(w *waiter) { w.err = g.ended })
}

// lock takes g.mu and the whole of the buffer.
func (g *Generator) lock() {
	g.mu.Lock()
	g.buffer.shut()
	g.dropExpired()
}

func (g *Generator) unlock() {
	g.buffer.open()
	g.mu.Unlock()
}
