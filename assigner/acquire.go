package assigner

import (
	"context"
	"errors"
	"fmt"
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
		case errors.Is(err, ErrLayoutMismatch), errors.Is(err, ErrClockSkew), errors.Is(err, errUnusable):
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
