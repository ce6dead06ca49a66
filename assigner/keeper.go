package assigner

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
	"github.com/firnid/firn/internal/health"
)

// longestCall is how long a request whose reply is lost can hold up the keeper,
// however long the lease is.
const longestCall = 30 * time.Second

// A keeper gets a generator its lease, keeps it and gives it back. It is the only
// goroutine that talks to the store, so no caller's transaction or context is ever
// part of a lease's writes.
type keeper struct {
	g      *Generator
	cfg    *config
	sys    system
	ledger ledger
	lease  *lease // nil while there is none
	former Record // of the last lease that was lost, if any
	stuck  int    // the worker of a claim that has just failed, or noWorker
	skew   error  // why the last sample of the store's clock was ignored

	failing, lost, skewed health.Alarm
}

func newKeeper(g *Generator, store Store) *keeper {
	return &keeper{g: g, cfg: &g.cfg, sys: g.sys, ledger: ledger{store, g.cfg.namespace}, stuck: noWorker}
}

// run keeps the lease until ctx ends, and then releases it.
func (k *keeper) run(ctx context.Context) {
	for pause := k.untilRenewal(); ; {
		if k.sys.wait(ctx, k.g.wake, pause); ctx.Err() != nil {
			break
		}
		began := k.sys.now().mono
		err := k.keep(ctx)
		if ctx.Err() != nil {
			break
		}
		if failures := k.report(err); failures > 0 {
			pause = k.backoff(failures) - (k.sys.now().mono - began)
		} else {
			pause = k.untilRenewal()
		}
	}
	k.g.stopErr = k.release()
	wrap(&k.g.stopErr)
	close(k.g.stopped)
}

// keep renews the lease, or claims another if it is lost.
func (k *keeper) keep(ctx context.Context) error {
	if k.lease != nil {
		err := k.renew(ctx)
		if !errors.Is(err, errLost) {
			return err
		}
		k.lease, k.former = nil, k.lease.record
		k.publish(func() { k.g.minter.Grant(mint.Span{}) })
		k.lost.Raise(k.cfg.log, "firn: lost the lease; claiming another worker", err)
	}
	return k.claim(ctx)
}

// renew writes before it reads the clock, so that in a starved pool one turn at a
// connection is enough to extend the span.
func (k *keeper) renew(ctx context.Context) error {
	timeout := min(max(k.cfg.lease/6, time.Second), longestCall/2)
	writing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := k.lease.renew(writing, k.position().now+k.cfg.leaseTicks, k.time()); err != nil {
		return err
	}
	k.publish(func() { k.g.minter.Extend(k.lease.span().Until) })

	reading, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return k.sample(reading)
}

// sample sets the generator's clock by the store's. Only the first sample has to
// be believable; later ones are ignored if they are not.
func (k *keeper) sample(ctx context.Context) (err error) {
	sent := k.sys.now()
	sample, err := k.ledger.store.Now(ctx)
	if err != nil {
		return fmt.Errorf("read the store's clock: %w", err)
	}
	k.publish(func() {
		if k.skew = k.g.clock.follow(sample, sent, k.sys.now()); !k.g.clock.started {
			err = k.skew
		}
	})
	return err
}

// release runs after Close has stopped the minting, so the last tick is final.
func (k *keeper) release() error {
	k.g.lock()
	last := k.g.minter.LastTick()
	k.g.mu.Unlock()
	for p := k.position(); p.now <= last; p = k.position() {
		k.sys.wait(context.Background(), nil, time.Duration(last+1)*k.cfg.layout.Tick-p.elapsed)
	}
	if k.lease == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if err := k.lease.release(ctx, last); !errors.Is(err, errLost) {
		return err
	}
	return nil
}

// publish changes the generator and lets waiting callers see it. If that makes
// timestamps fresh, the outage is over.
func (k *keeper) publish(change func()) {
	k.g.lock()
	defer k.g.mu.Unlock()
	change()
	if !k.g.position().stale {
		k.g.graceEnd = 0
	}
	k.g.notify()
}

func (k *keeper) position() position {
	k.g.lock()
	defer k.g.mu.Unlock()
	return k.g.position()
}

func (k *keeper) time() time.Time { return k.cfg.layout.Epoch.Add(k.position().elapsed) }

// untilRenewal returns the time until about a third of the lease is gone.
func (k *keeper) untilRenewal() time.Duration {
	tick := k.cfg.layout.Tick
	start := time.Duration(k.lease.span().Until-k.cfg.leaseTicks) * tick
	third := k.jitter(time.Duration(k.cfg.leaseTicks) * tick / 3)
	return min(start-k.position().elapsed, 0) + third
}

// backoff returns the time from the start of a failed attempt to the next.
func (k *keeper) backoff(failures int) time.Duration {
	const first = 25 * time.Millisecond
	return k.jitter(min(first<<min(failures, 6), time.Second, max(k.cfg.lease/6, first)))
}

// jitter takes up to a fifth off d, so that processes which started together drift apart.
func (k *keeper) jitter(d time.Duration) time.Duration {
	return d - time.Duration(k.sys.random(int64(d/5)+1))
}
