package assigner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firnid/firn/internal/health"
)

// longestCall is how long a request whose reply is lost can hold up the renewer,
// however long the lease is.
const longestCall = 30 * time.Second

// A renewer gets a generator its lease, keeps it and gives it back. It is the only
// goroutine that talks to the store, so no caller's transaction or context is ever
// part of a lease's writes.
type renewer struct {
	g      *Generator
	cfg    *config
	sys    system
	store  namespaceStore
	lease  *lease // nil while there is none
	unused *lease // one that the last claim failed to give back, if any
	former lease  // the last that was lost, if any
	fence  fence  // as it was last read after a write
	stuck  int    // the worker of a claim that has just failed, or noWorker
	skew   error  // why the last sample of the store's clock was ignored

	failing, lost, skewed, early health.Alarm
}

func newRenewer(g *Generator, store Store) *renewer {
	return &renewer{g: g, cfg: &g.cfg, sys: g.sys, store: namespaceStore{store, g.cfg.namespace}, stuck: noWorker}
}

// run keeps the lease until ctx ends, and then releases it.
func (r *renewer) run(ctx context.Context) {
	for pause := r.untilRenewal(); ; {
		if r.sys.wait(ctx, r.g.wake, pause); ctx.Err() != nil {
			break
		}
		began := r.sys.now().mono
		err := r.keep(ctx)
		if ctx.Err() != nil {
			break
		}
		if failures := r.report(err); failures > 0 {
			pause = r.backoff(failures) - (r.sys.now().mono - began)
		} else {
			pause = r.untilRenewal()
		}
	}
	r.g.stopErr = r.release()
	wrap(&r.g.stopErr)
	close(r.g.stopped)
}

// keep renews the lease, or claims another if there is none.
func (r *renewer) keep(ctx context.Context) error {
	if r.lease != nil {
		err := r.renew(ctx)
		var loss lostError
		if !errors.As(err, &loss) {
			return err
		}
		r.lose(loss)
	}
	if err := r.claim(ctx); err != nil {
		r.dropSpan()
		return err
	}
	return r.grant(ctx)
}

// renew writes before it reads the clock, so that in a starved pool one turn at a
// connection is enough to extend the span.
func (r *renewer) renew(ctx context.Context) error {
	if err := r.extend(ctx); err != nil {
		return err
	}
	if err := r.grant(ctx); err != nil {
		return err
	}
	ctx, cancel := r.callContext(ctx)
	defer cancel()
	return r.sample(ctx)
}

func (r *renewer) callContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, min(max(r.cfg.lease/6, time.Second), longestCall/2))
}

// extend moves the end of the lease to one lease from now.
func (r *renewer) extend(ctx context.Context) error {
	writing, cancel := r.callContext(ctx)
	defer cancel()
	p := r.position()
	if err := r.lease.renew(writing, p.now+r.leaseTicks(p), r.cfg.layout.Epoch.Add(p.elapsed)); err != nil {
		return err
	}
	reading, cancel := r.callContext(ctx)
	defer cancel()
	return r.applyFence(reading)
}

// grant gives the lease's span to the generator. Above a new fence the span is empty at
// first, so it waits out the clock margin and extends the lease again.
func (r *renewer) grant(ctx context.Context) error {
	span := r.lease.span()
	for ; span.Until < span.After+r.cfg.minSpanTicks; span = r.lease.span() {
		p := r.position()
		wideEnough := span.After + r.cfg.minSpanTicks - r.leaseTicks(p)
		if r.sys.wait(ctx, nil, time.Duration(wideEnough)*r.cfg.layout.Tick-p.elapsed); ctx.Err() != nil {
			return ctx.Err()
		}
		if err := r.extend(ctx); err != nil {
			return err
		}
	}
	var early error
	r.publish(func() {
		r.g.grant(span)
		// With no change of server, the store is only new, or a lost lease has been logged.
		if d := r.g.early(r.g.position()); d > 0 && r.fence.changes > 0 {
			early = fmt.Errorf("the store may have lost writes in a failover, a restore, a crash or a rebuild of the table, so IDs start %v ahead", d)
		}
	})
	r.early.Set(r.cfg.log, early, "firn: issuing IDs above the fence, with early timestamps", "firn: timestamps are no longer early")
	return nil
}

// sample sets the generator's clock by the store's. Only the first sample has to
// be believable; later ones are ignored if they are not.
func (r *renewer) sample(ctx context.Context) (err error) {
	sent := r.sys.now()
	sample, err := r.store.now(ctx)
	if err != nil {
		return err
	}
	r.publish(func() {
		if r.skew = r.g.clock.follow(sample, sent, r.sys.now()); !r.g.clock.started {
			err = r.skew
		}
	})
	return err
}

// release runs once the minting has stopped, so the last tick is final. It waits for the
// clock to pass a burst, but not early timestamps.
func (r *renewer) release() error {
	r.g.lock()
	last := r.g.minter.LastTick()
	r.g.mu.Unlock()
	for p := r.position(); p.now <= last && last <= p.now+r.cfg.leadTicks; p = r.position() {
		r.sys.wait(context.Background(), nil, time.Duration(last+1)*r.cfg.layout.Tick-p.elapsed)
	}
	if r.lease == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), r.g.closeTimeout())
	defer cancel()
	var loss lostError
	if err := r.lease.release(ctx, last); !errors.As(err, &loss) {
		return err
	}
	r.raiseIfTakenEarly(loss)
	return nil
}

// publish changes the generator and lets waiting callers see it. If that makes
// timestamps fresh, the outage is over.
func (r *renewer) publish(change func()) {
	r.g.lock()
	defer r.g.mu.Unlock()
	change()
	if !r.g.position().stale {
		r.g.graceEnd = 0
	}
	r.g.notify()
}

func (r *renewer) position() position {
	r.g.lock()
	defer r.g.mu.Unlock()
	return r.g.position()
}

func (r *renewer) time() time.Time { return r.cfg.layout.Epoch.Add(r.position().elapsed) }

func (r *renewer) tickAt(t time.Time) int64 { return tickAt(r.cfg.layout, t) }

// untilRenewal returns the time until about a third of the lease is gone. A narrow span
// above a fence would not last through an outage, so it is renewed whenever it can double.
func (r *renewer) untilRenewal() time.Duration {
	tick, span := r.cfg.layout.Tick, r.lease.span()
	start := time.Duration(span.Until-r.cfg.leaseTicks) * tick
	third := r.jitter(time.Duration(r.cfg.leaseTicks) * tick / 3)
	return min(start-r.position().elapsed, 0) + min(third, time.Duration(min(span.Until-span.After, r.cfg.leaseTicks))*tick)
}

// backoff returns the time from the start of a failed attempt to the next.
func (r *renewer) backoff(failures int) time.Duration {
	const first = 25 * time.Millisecond
	return r.jitter(min(first<<min(failures, 6), time.Second, max(r.cfg.lease/6, first)))
}

// jitter takes up to a fifth off d, so that processes which started together drift apart.
func (r *renewer) jitter(d time.Duration) time.Duration {
	return d - time.Duration(r.sys.random(int64(d/5)+1))
}
