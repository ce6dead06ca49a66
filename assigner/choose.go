package assigner

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

// fullError is ErrNoFreeWorker with what a claimant needs to plan its wait.
type fullError struct {
	workers   int
	next      time.Time // the first expiry
	lastClaim time.Time
}

func (fullError) Unwrap() error { return ErrNoFreeWorker }

func (e fullError) Error() string {
	return fmt.Sprintf("%v: all %d are leased, and the next frees up at %s unless it is renewed; stop a process or use more workers",
		ErrNoFreeWorker, e.workers, formatTime(e.next))
}

// choose returns the record of a worker whose ticks are all before now. It picks
// at random among the absent and the released. It takes an expired one only when
// there are no others, because after an outage every live owner looks expired.
func (k *keeper) choose(ctx context.Context, now int64) (Record, error) {
	first, count := k.cfg.pool()

	// Most pools are nearly empty, so one guess usually saves reading them all.
	worker := first + k.random(count)
	r, found, err := k.ledger.get(ctx, worker)
	switch {
	case err != nil:
		return r, err
	case !found:
		return k.create(ctx, worker)
	case r.Owner == "" && r.Until < now:
		return r, nil
	}

	records, err := k.ledger.list(ctx)
	if err != nil {
		return r, err
	}
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Worker < first || r.Worker >= first+count })
	var released, expired []Record
	soonest, lastClaim := int64(math.MaxInt64), time.Time{}
	for _, r := range records {
		if r.Claimed.After(lastClaim) {
			lastClaim = r.Claimed
		}
		switch {
		case r.Until >= now:
			soonest = min(soonest, r.Until)
		case r.Owner == "":
			released = append(released, r)
		default:
			expired = append(expired, r)
		}
	}

	switch free := len(released) + count - len(records); {
	case free > 0:
		n := k.random(free)
		if n < len(released) {
			return released[n], nil
		}
		return k.create(ctx, nthAbsent(records, first, n-len(released)))
	case len(expired) > 0:
		return expired[k.random(len(expired))], nil
	}
	return r, fullError{count, tickTime(k.cfg.layout, soonest+1), lastClaim}
}

// create makes a free record, which is then claimed like any other. Whose insert
// won does not matter, and some stores cannot tell.
func (k *keeper) create(ctx context.Context, worker int) (Record, error) {
	free := Record{Worker: worker}
	if err := k.ledger.store.Create(ctx, k.ledger.namespace, free); err != nil {
		return free, fmt.Errorf("create the record of worker %d: %w", worker, err)
	}
	return free, nil
}

// nthAbsent counts from first, skipping the workers in sorted.
func nthAbsent(sorted []Record, first, n int) int {
	worker := first + n
	for _, r := range sorted {
		if r.Worker <= worker {
			worker++
		}
	}
	return worker
}

func (k *keeper) random(n int) int { return int(k.sys.random(int64(n))) }
