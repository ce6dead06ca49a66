package assigner

import (
	"context"
	"errors"
	"fmt"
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
		err := r.keep(ctx)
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
	if unused := r.unused; unused != nil {
		r.unused = nil
		_ = unused.release(ctx, 0) // If this fails again, the lease expires.
	}
	switch layout, now := r.cfg.layout, r.time(); {
	case now.Before(layout.Epoch):
		return fmt.Errorf("%w: %v has not begun at %s", errUnusable, layout, formatTime(now))
	case !now.Before(layout.End()):
		return errRanOut(layout)
	}
	ownRange, err := r.store.pin(ctx, r.cfg)
	if err != nil {
		return err
	}
	stored, _, err := r.store.fence(ctx) // It only guides the choice.
	if err != nil {
		return err
	}

	// A process that froze in a transaction may have locked the row that failed.
	s := search{fence: stored, avoid: r.stuck}
	r.stuck = noWorker
	for ; ; s.avoid = noWorker {
		old, err := r.choose(ctx, s)
		if s.avoid != noWorker && errors.Is(err, ErrNoFreeWorker) {
			continue
		} else if err != nil {
			return err
		}
		switch err := r.claimRecord(ctx, old, r.preferred(s.fence), hostField(ownRange)); {
		case err == nil:
			return nil
		case errors.Is(err, errTaken) && ctx.Err() == nil:
			s.races++
		case errors.Is(err, errOtherHalf):
			s.fence = r.fence
		default:
			r.stuck = old.Worker
			return err
		}
	}
}

var errOtherHalf = errors.New("the server has changed, and prefers other workers")

// claimRecord claims old and applies the fence. Only the write shows which server the store is
// on, so a worker that was chosen for an earlier server is given back unused.
func (r *renewer) claimRecord(ctx context.Context, old Record, chosenFrom workerRange, host string) (err error) {
	now := r.time()
	r.lease, err = claim(ctx, r.store, old, newRecord(old.Worker, r.tickAt(now)+r.cfg.leaseTicks, host, now))
	if err != nil {
		return err
	}
	r.lease.forgotten = r.former.forgotten
	if former := r.former.record; former.Until > 0 && former.Worker == old.Worker {
		return r.applyFence(ctx) // It stays this generator's own on any server.
	}
	if err = r.applyFence(ctx); err == nil && r.preferred(r.fence) != chosenFrom {
		err = errOtherHalf
	}
	if err != nil {
		if r.lease.release(ctx, 0) != nil {
			r.unused = r.lease
		}
		r.lease = nil
	}
	return err
}
