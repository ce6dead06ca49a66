package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firnid/firn/sqltype"
)

const (
	// waitTimeout is how long a call waits for the store.
	waitTimeout = 3 * time.Second

	// closeTimeout is how long Close waits for a driver that ignores its context.
	closeTimeout = 4 * time.Second
)

// A Generator issues the IDs of one counter. With one master they strictly increase,
// across goroutines. It is safe for concurrent use. Close it before its store.
type Generator struct {
	buffer buffer // guarded by mu, but for its top

	cfg     config
	wake    chan struct{} // asks the refiller to look for work
	stop    func()
	stopped chan struct{} // closed once the refiller and its calls have returned

	mu       sync.Mutex
	waiters  []*waiter
	failure  error // of the masters whose last attempt failed
	failures int   // fetches in a row that no master served
	ended    error // why no more will be fetched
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

func newGenerator(ms masters, cfg config) *Generator {
	g := &Generator{cfg: cfg, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	g.buffer.push(run{master: ms[0]})
	g.buffer.open()
	return g
}

// Next returns a new ID. While IDs are buffered it neither blocks nor
// allocates, and the next range is fetched in the background.
//
// With none buffered it waits up to three seconds and returns [ErrUnavailable]. It
// also fails with [ErrClosed], [ErrExhausted], [ErrRewound] and [ErrMismatch], which
// are final, and when ctx ends during a wait.
func (g *Generator) Next(ctx context.Context) (sqltype.ID, error) {
	t := g.buffer.top.Load()
	rank, ok := t.window.Take()
	if ok && t.plain {
		return sqltype.ID(rank), nil
	}
	if !ok {
		return g.nextLocked(ctx)
	}
	return t.master.shape.id(rank), nil
}

func (g *Generator) nextLocked(ctx context.Context) (sqltype.ID, error) {
	// The window may have been shut only for another caller's turn. Shutting it
	// again would send that caller here, and so on for ever.
	g.mu.Lock()
	t := g.buffer.top.Load()
	rank, ok := t.window.Take()
	g.mu.Unlock()
	if ok {
		return t.master.shape.id(rank), nil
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
		r.master.shape.fill(dst[:r.len()], r.after+1)
		dst = dst[r.len():]
	}
	return nil
}

// A Range is the IDs n with After < n <= Last and n % Stride == Remainder.
type Range struct {
	After, Last       sqltype.ID
	Stride, Remainder int64
}

// NextRange fetches one step of IDs for a client that issues them itself, as
// TinyID's does. It always waits for the store, and fails as [Generator.Next] does.
// A counter with random bits has no ranges.
func (g *Generator) NextRange(ctx context.Context) (Range, error) {
	if g.buffer.top.Load().master.shape.randomBits > 0 {
		return Range{}, errors.New("segment: a counter with random bits has no ranges")
	}
	runs, err := g.allocate(ctx, nil, g.cfg.step, true)
	if err != nil {
		return Range{}, err
	}
	r, s := runs[0], runs[0].master.shape
	return Range{s.id(r.after+1) - 1, s.id(r.last), s.stride, s.remainder}, nil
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
		if g.buffer.low() {
			g.nudge()
		}
		g.unlock()
		return runs, nil
	}
	w := &waiter{n: n, fresh: fresh, done: make(chan struct{})}
	g.waiters = append(g.waiters, w)
	g.nudge()
	g.unlock()
	return g.await(ctx, w)
}

func (g *Generator) await(ctx context.Context, w *waiter) ([]run, error) {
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
	cause := g.failure
	if cause == nil {
		cause = noAnswer(g.buffer.top.Load().master.store)
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("segment: %w while waiting for the store: %w", err, cause)
	}
	return nil, fmt.Errorf("segment: %w: %w", ErrUnavailable, cause)
}

// Close stops issuing IDs; those in the buffer become a gap. It writes nothing, and waits
// for the background fetch to end. It fails only if a driver that ignores its
// context is still busy four seconds later.
//
// Later calls do nothing and return nil.
func (g *Generator) Close() error {
	g.lock()
	again := errors.Is(g.ended, ErrClosed)
	g.buffer.drop(func(*master) bool { return true })
	g.end(ErrClosed)
	g.unlock()

	g.stop()
	select {
	case <-g.stopped:
	case <-time.After(closeTimeout):
		if !again {
			return fmt.Errorf("segment: close: %w", errNoAnswer)
		}
	}
	return nil
}

// end fails every call that needs the store, now and later. g.mu must be held.
func (g *Generator) end(cause error) {
	g.ended = fmt.Errorf("segment: %w", cause)
	for _, w := range g.waiters {
		w.err = g.ended
		close(w.done)
	}
	g.waiters = nil
}

// lock takes g.mu and the whole of the buffer.
func (g *Generator) lock() {
	g.mu.Lock()
	g.buffer.shut()
}

func (g *Generator) unlock() {
	g.buffer.open()
	g.mu.Unlock()
}

func (g *Generator) nudge() {
	select {
	case g.wake <- struct{}{}:
	default:
	}
}
