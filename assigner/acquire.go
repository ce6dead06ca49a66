package assigner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

// acquire gets a generator's first lease. It waits for a worker to come free, and
// gives a failing store a few more tries.
func (k *keeper) acquire(ctx context.Context) error {
	const tries = 4
	var (
		start    = k.sys.now().mono
		failures int
		reason   error // why the last attempt failed
	)
	for {
		waited := k.sys.now().mono - start
		err := k.claim(ctx)
		var pause time.Duration
		switch full, isFull := errors.AsType[fullError](err); {
		case err == nil:
			return nil
		case errors.Is(err, ErrLayoutMismatch), errors.Is(err, ErrClockSkew), errors.Is(err, ErrNotDurable), errors.Is(err, errUnusable):
			return err
		case ctx.Err() != nil && reason != nil:
			err = reason // It says more than the interruption does.
		case isFull && k.worthWaiting(full, waited):
			// A release can come at any time, so look before the next expiry too.
			pause = min(full.next.Sub(k.time()), k.jitter(min(k.cfg.lease/4, time.Second)))
		case isFull || failures == tries-1:
			return err
		default:
			failures++
			pause = k.backoff(failures)
		}
		reason = err
		if k.sys.wait(ctx, nil, pause); ctx.Err() != nil {
			if errors.Is(reason, ctx.Err()) {
				return reason
			}
			return fmt.Errorf("%w (%w)", reason, ctx.Err())
		}
	}
}

// worthWaiting allows a little over one lease, in which any dead owner expires. If
// a rival has taken that worker, it allows the same again for the next one.
func (k *keeper) worthWaiting(full fullError, waited time.Duration) bool {
	period := k.cfg.lease + k.cfg.lease/10 + 2*k.cfg.layout.Tick
	return waited < period || waited < 3*period && k.time().Sub(full.lastClaim) < period
}

// claim makes one attempt to lease a worker.
func (k *keeper) claim(ctx context.Context) error {
	// A claim that times out can strand its worker, so it gets longer than a renewal.
	ctx, cancel := context.WithTimeout(ctx, min(max(k.cfg.lease/3, 5*time.Second), longestCall))
	defer cancel()
	if err := k.sample(ctx); err != nil {
		return err
	}
	switch layout, now := k.cfg.layout, k.time(); {
	case now.Before(layout.Epoch):
		return fmt.Errorf("%w: %v has not begun at %s", errUnusable, layout, formatTime(now))
	case !now.Before(layout.End()):
		return errRanOut(layout)
	}
	if err := k.ledger.pin(ctx, k.cfg); err != nil {
		return err
	}
	host, _ := os.Hostname() // It is only for operators to read.

	// A process that froze in a transaction may have locked the row that failed.
	avoid := k.stuck
	k.stuck = noWorker
	for ; ; avoid = noWorker {
		old, err := k.choose(ctx, k.position().now, avoid)
		if avoid != noWorker && errors.Is(err, ErrNoFreeWorker) {
			continue
		} else if err != nil {
			return err
		}
		now := k.time()
		k.lease, err = claim(ctx, k.ledger, old, Record{
			Worker: old.Worker, Until: k.position().now + k.cfg.leaseTicks,
			Host: strings.ToValidUTF8(host, "?"), PID: os.Getpid(), Claimed: now, Renewed: now,
		})
		if err == nil {
			k.publish(func() { k.g.minter.Grant(k.lease.span()) })
			return nil
		}
		if !errors.Is(err, errTaken) || ctx.Err() != nil {
			k.stuck = old.Worker
			return err
		}
	}
}
