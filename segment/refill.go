package segment

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/firnid/firn/internal/await"
)

const (
	defaultStep = 1000
	sqliteStep  = 10_000
	maxStep     = 1 << 40

	// horizon is how long a range should last, and so about how long an outage the
	// buffered IDs cover.
	horizon = 5 * time.Minute

	// fetchTimeout is below waitTimeout, so that a caller learns the cause of a failure.
	// A retry gets twice as long.
	fetchTimeout = waitTimeout - 500*time.Millisecond

	maxPause = time.Second
)

// A refiller is the one goroutine that writes to a generator's stores, so ranges
// arrive in order, and never inside a caller's transaction.
type refiller struct {
	g       *Generator
	masters masters
	last    order // the last that filled the buffer
}

// An order is the plan for one fetch.
type order struct {
	n    int64 // IDs to fetch; zero if none are needed
	step int64 // of those, how many are for the buffer

	at     time.Time
	issued int64 // by then
}

// run refills the buffer whenever it is woken, until ctx ends.
func (f *refiller) run(ctx context.Context) {
	for {
		select {
		case <-f.g.wake:
			f.refill(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// refill fetches until nothing more is needed.
func (f *refiller) refill(ctx context.Context) {
	for timeout, pause := fetchTimeout, 10*time.Millisecond; ctx.Err() == nil; {
		f.verify(ctx)
		o := f.plan()
		if o.n == 0 {
			return
		}
		ok := f.fetch(ctx, o, timeout)
		if f.report(ctx); ok {
			timeout = fetchTimeout
			continue
		}
		_ = await.Sleep(ctx, pause/2+rand.N(pause/2))
		timeout, pause = 2*fetchTimeout, min(2*pause, maxPause)
	}
}

func (f *refiller) report(ctx context.Context) {
	if ctx.Err() == nil { // A call that Close cut short is no trouble.
		f.masters.report(f.g.cfg.logger())
	}
}

// verify looks at the counters that the watcher suspects.
func (f *refiller) verify(ctx context.Context) {
	for _, m := range f.masters {
		if m.verify(ctx) {
			f.g.lock()
			f.settle(slices.ContainsFunc(f.masters, answered))
			f.g.unlock()
			f.report(ctx)
		}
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
	short := g.buffer.urgent()
	for _, w := range g.waiters {
		w.ordered = true
		o.n += w.n
		short = short || !w.fresh
	}
	if short {
		o.step = max(g.cfg.step, nextStep(o.issued-f.last.issued, o.at.Sub(f.last.at)))
		if g.daily != nil {
			o.step = min(o.step, max(g.daily.left()/dayShare, 1))
		}
		o.n += o.step
	}
	if g.failures > 0 { // Only a write can show that the store is back.
		o.n = max(o.n, 1)
	}
	if g.daily != nil {
		g.inFlight = min(o.n, g.daily.left())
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
	r, ok := f.masters.allocate(ctx, o.n, timeout)

	g := f.g
	g.lock()
	defer g.unlock()
	g.inFlight = 0
	if f.settle(ok); g.ended != nil {
		return false
	}
	g.serve(func(w *waiter) {
		if w.fresh && w.ordered && w.n <= r.len() {
			w.runs = []run{r.cut(w.n)}
			g.unbuffered += w.n
		}
	})
	if ok && o.step > 0 {
		f.last = o
		step := max(min(o.step, r.len()), 1) // A server may grant less than it was asked for.
		g.buffer.add(r, step-step/10)
		g.dropExpired()
	}
	g.serve(func(w *waiter) {
		if !w.fresh && w.n <= g.buffer.size {
			w.runs = g.buffer.issue([]run{}, w.n)
		} else {
			w.err = g.exceedsDay(w.n)
		}
	})
	return ok
}

// settle brings the generator's state up to date after a write. It needs g.lock.
func (f *refiller) settle(ok bool) {
	g := f.g
	if g.ended != nil {
		return
	}
	g.failure = f.masters.err()
	g.buffer.drop(func(r run) bool { return r.master.mismatched() })
	if ok {
		g.failures = 0
		return
	}
	if g.failures++; f.masters.retired() {
		g.end(g.failure)
	}
}

// serve releases, in order of arrival, the waiters to whom answer gives IDs or an error.
func (g *Generator) serve(answer func(*waiter)) {
	g.waiters = slices.DeleteFunc(g.waiters, func(w *waiter) bool {
		if answer(w); w.runs == nil && w.err == nil {
			return false
		}
		close(w.done)
		return true
	})
}
