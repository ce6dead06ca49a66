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
func (r *renewer) acquire(ctx context.Context) error {
	const tries = 4
	var (
		start    = r.sys.now().mono
		failures int
		reason   error // why the last attempt failed
	)
	for {
		waited := r.sys.now().mono - start
		err := r.claim(ctx)
		var (
			pause time.Duration
			full  fullError
		)
		switch isFull := errors.As(err, &full); {
		case err == nil:
			return nil
		case isPermanent(err):
			return err
		case ctx.Err() != nil && reason != nil:
			err = reason // It says more than the interruption does.
		case isFull && r.worthWaiting(full, waited):
			// A release can come at any time, so look before the next expiry too.
			pause = min(full.next.Sub(r.time()), r.jitter(min(r.cfg.lease/4, time.Second)))
		case isFull || failures == tries-1:
			return err
		default:
			failures++
			pause = r.backoff(failures)
		}
		reason = err
		if r.sys.wait(ctx, nil, pause); ctx.Err() != nil {
			if errors.Is(reason, ctx.Err()) {
				return reason
			}
			return fmt.Errorf("%w (%w)", reason, ctx.Err())
		}
	}
}

// worthWaiting allows a little over one lease, in which any dead owner expires. If
// a rival has taken that worker, it allows the same again for the next one.
func (r *renewer) worthWaiting(full fullError, waited time.Duration) bool {
	period := r.cfg.lease + r.cfg.lease/10 + 2*r.cfg.layout.Tick
	return waited < period || waited < 3*period && r.time().Sub(full.lastClaim) < period
}

// claim makes one attempt to lease a worker.
func (r *renewer) claim(ctx context.Context) error {
	// A claim that times out can strand its worker, so it gets longer than a renewal.
	ctx, cancel := context.WithTimeout(ctx, min(max(r.cfg.lease/3, 5*time.Second), longestCall))
	defer cancel()
	if err := r.sample(ctx); err != nil {
		return err
	}
	switch layout, now := r.cfg.layout, r.time(); {
	case now.Before(layout.Epoch):
		return fmt.Errorf("%w: %v has not begun at %s", errUnusable, layout, formatTime(now))
	case !now.Before(layout.End()):
		return errRanOut(layout)
	}
	if err := r.store.pin(ctx, r.cfg); err != nil {
		return err
	}
	host, _ := os.Hostname() // It is only for operators to read.

	// A process that froze in a transaction may have locked the row that failed.
	avoid := r.stuck
	r.stuck = noWorker
	for ; ; avoid = noWorker {
		old, err := r.choose(ctx, r.position().now, avoid)
		if avoid != noWorker && errors.Is(err, ErrNoFreeWorker) {
			continue
		} else if err != nil {
			return err
		}
		now := r.time()
		r.lease, err = claim(ctx, r.store, old, Record{
			Worker: old.Worker, Until: r.position().now + r.cfg.leaseTicks,
			Host: strings.ToValidUTF8(host, "?"), PID: os.Getpid(), Claimed: now, Renewed: now,
		})
		if err == nil {
			r.publish(func() { r.g.minter.Grant(r.lease.span()) })
			return nil
		}
		if !errors.Is(err, errTaken) || ctx.Err() != nil {
			r.stuck = old.Worker
			return err
		}
	}
}
