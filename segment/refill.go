package segment

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	defaultStep = 1000
	sqliteStep  = 5000
	maxStep     = 1 << 40

	// horizon is how long a range should last, and so about how long an outage the
	// buffered IDs cover.
	horizon = 5 * time.Minute

	// fetchTimeout is within a caller's wait timeout, so that the caller learns the cause.
	// A retry gets twice as long.
	fetchTimeout = waitTimeout - 500*time.Millisecond

	maxPause = time.Second
)

// A refiller is the one goroutine that talks to a generator's stores, so ranges
// arrive in order, and never inside a caller's transaction.
type refiller struct {
	g       *Generator
	masters masters
	last    order // the last that filled the buffer
}

// An order is the plan for one fetch.
type order struct {
	n    int64 // IDs to fetch; zero if none are needed
	step int64 // of those, how many are for the buffer to keep

	at     time.Time
	issued int64 // by then
}

// start fetches the first range, and leaves a refiller running.
func (g *Generator) start(ctx context.Context, ms masters) error {
	f := &refiller{g: g, masters: ms}
	if g.cfg.uncached {
		g.failure = ms.err()
	} else {
		g.buffer.mark = 1
		timeout := openTimeout
		if len(ms) > 1 {
			timeout = 2 * fetchTimeout
		}
		if !f.fetch(ctx, f.plan(), timeout) {
			return ms.err()
		}
	}
	ms.report(g.cfg.log)

	// The refiller outlives ctx, and must not keep its values either.
	running, stop := context.WithCancel(context.WithValue(context.Background(), generatorKey{}, g))
	g.stop = stop
	go func() {
		defer close(g.stopped)
		defer ms[0].calls.Wait()
		for {
			select {
			case <-g.wake:
				f.refill(running)
			case <-running.Done():
				return
			}
		}
	}()
	return nil
}

// refill fetches until nothing more is needed.
func (f *refiller) refill(ctx context.Context) {
	timeout, pause := fetchTimeout, 10*time.Millisecond
	for o := f.plan(); o.n > 0; o = f.plan() {
		ok := f.fetch(ctx, o, timeout)
		if ctx.Err() != nil {
			return
		}
		f.masters.report(f.g.cfg.log)
		if ok {
			timeout = fetchTimeout
			continue
		}
		select {
		case <-time.After(pause/2 + rand.N(pause/2)):
		case <-ctx.Done():
		}
		timeout, pause = 2*fetchTimeout, min(2*pause, maxPause)
	}
}

// plan adds up what the waiters and the buffer need.
func (f *refiller) plan() order {
	g := f.g
	g.lock()
	defer g.unlock()
	if g.ended != nil {
		return order{}
	}
	o := order{at: time.Now(), issued: g.buffer.issued}
	short := g.buffer.low()
	for _, w := range g.waiters {
		w.ordered = true
		o.n += w.n
		short = short || !w.fresh
	}
	if short {
		o.step = max(g.cfg.step, nextStep(o.issued-f.last.issued, o.at.Sub(f.last.at)))
		o.n += o.step
	}
	if g.failures > 0 { // Only a write can show that the store is back.
		o.n = max(o.n, 1)
	}
	return o
}

// nextStep is the IDs that would last for the horizon at the recent rate. It is at
// most twice what was used, so that a short burst cannot make a large gap.
func nextStep(used int64, elapsed time.Duration) int64 {
	growth := float64(horizon) / float64(max(elapsed, horizon/2))
	return int64(min(float64(used)*growth, maxStep))
}

// fetch carries out an order, and reports whether a master served it.
func (f *refiller) fetch(ctx context.Context, o order, timeout time.Duration) bool {
	r, ok := f.masters.take(ctx, o.n, timeout)

	g := f.g
	g.lock()
	defer g.unlock()
	if g.ended != nil {
		return false
	}
	g.failure = f.masters.err()
	g.buffer.drop((*master).distrusted)
	if !ok {
		g.failures++
		if f.masters.retired() {
			g.end(g.failure)
		}
		return false
	}
	g.failures = 0

	g.serve(func(w *waiter) []run {
		if w.fresh && w.ordered && w.n <= r.len() {
			return []run{r.cut(w.n)}
		}
		return nil
	})
	if o.step > 0 {
		f.last = o
		g.buffer.add(r, o.step-o.step/10)
		g.serve(func(w *waiter) []run {
			if !w.fresh && w.n <= g.buffer.size {
				return g.buffer.issue(nil, w.n)
			}
			return nil
		})
	}
	return true
}

// serve answers, in order of arrival, the waiters for whom give has IDs.
func (g *Generator) serve(give func(*waiter) []run) {
	g.waiters = slices.DeleteFunc(g.waiters, func(w *waiter) bool {
		if w.runs = give(w); w.runs == nil {
			return false
		}
		close(w.done)
		return true
	})
}

// generatorKey finds the Generator in the context of a background fetch.
type generatorKey struct{}

// canDefer returns a test of whether the fetch that ctx belongs to can still wait for
// a good moment. It travels in ctx because only SQLite, of all stores, has to ask.
func canDefer(ctx context.Context) func() bool {
	g, background := ctx.Value(generatorKey{}).(*Generator)
	return func() bool {
		if !background {
			return false
		}
		g.lock()
		defer g.unlock()
		return len(g.waiters) == 0 && g.buffer.size > g.buffer.mark/2
	}
}
