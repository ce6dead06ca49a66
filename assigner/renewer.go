package assigner

import (
	"context"
	"errors"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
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
	former Record // of the last lease that was lost, if any
	stuck  int    // the worker of a claim that has just failed, or noWorker
	skew   error  // why the last sample of the store's clock was ignored

	failing, lost, skewed health.Alarm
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

// keep renews the lease, or claims another if it is lost.
func (r *renewer) keep(ctx context.Context) error {
	if r.lease != nil {
		err := r.renew(ctx)
		if !errors.Is(err, errLost) {
			return err
		}
		r.lease, r.former = nil, r.lease.record
		r.publish(func() { r.g.minter.Grant(mint.Span{}) })
		r.lost.Raise(r.cfg.log, "firn: lost the lease; claiming another worker", err)
	}
	return r.claim(ctx)
}

// renew writes before it reads the clock, so that in a starved pool one turn at a
// connection is enough to extend the span.
func (r *renewer) renew(ctx context.Context) error {
	timeout := min(max(r.cfg.lease/6, time.Second), longestCall/2)
	writing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := r.lease.renew(writing, r.position().now+r.cfg.leaseTicks, r.time()); err != nil {
		return err
	}
	r.publish(func() { r.g.minter.Extend(r.lease.span().Until) })

	reading, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return r.sample(reading)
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

// release runs after Close has stopped the minting, so the last tick is final.
func (r *renewer) release() error {
	r.g.lock()
	last := r.g.minter.LastTick()
	r.g.mu.Unlock()
	for p := r.position(); p.now <= last; p = r.position() {
		r.sys.wait(context.Background(), nil, time.Duration(last+1)*r.cfg.layout.Tick-p.elapsed)
	}
	if r.lease == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if err := r.lease.release(ctx, last); !errors.Is(err, errLost) {
		return err
	}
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

// untilRenewal returns the time until about a third of the lease is gone.
func (r *renewer) untilRenewal() time.Duration {
	tick := r.cfg.layout.Tick
	start := time.Duration(r.lease.span().Until-r.cfg.leaseTicks) * tick
	third := r.jitter(time.Duration(r.cfg.leaseTicks) * tick / 3)
	return min(start-r.position().elapsed, 0) + third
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
