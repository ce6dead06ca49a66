package assigner

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

const noWorker = -1

// fullError is ErrNoFreeWorker with what a claimant needs to plan its wait.
type fullError struct {
	first, last int
	next        time.Time // the first expiry
	lastClaim   time.Time
}

func (fullError) Unwrap() error { return ErrNoFreeWorker }

func (e fullError) Error() string {
	return fmt.Sprintf("%v: %d to %d are all leased, and the next frees up at %s unless it is renewed; stop a process or widen the range",
		ErrNoFreeWorker, e.first, e.last, formatTime(e.next))
}

// choose returns the record of a worker whose ticks are all before now; an absent
// worker's has only its number. It picks at random among the absent and the
// released. It takes an expired one only when there are no others, because after an
// outage every live owner looks expired. It counts the worker avoid as held.
func (k *keeper) choose(ctx context.Context, now int64, avoid int) (Record, error) {
	first, count := k.cfg.pool()

	// A record that is behind the lost lease shows that the store forgot it, and perhaps
	// others that are still in use. Only this generator's own worker is surely not one.
	if worker := k.former.Worker; k.former.Until > 0 && worker != avoid {
		if r, _, err := k.ledger.get(ctx, worker); err != nil || r.Until < min(k.former.Until, now) {
			return r, err
		}
	}

	// A few guesses usually save reading the whole pool, which on some stores takes a
	// request for each worker.
	const guessing = 2 * time.Second
	for guesses, start := min(count/16+1, 64), k.sys.now().mono; guesses > 0 && k.sys.now().mono-start < guessing; guesses-- {
		worker := first + k.random(count)
		if worker == avoid {
			continue
		}
		if r, _, err := k.ledger.get(ctx, worker); err != nil || r.Owner == "" && r.Until < now {
			return r, err
		}
	}

	records, err := k.ledger.list(ctx)
	if err != nil {
		return Record{}, err
	}
	records = slices.DeleteFunc(records, func(r Record) bool {
		return r.Worker < first || r.Worker >= first+count || r.Worker == avoid
	})
	if avoid != noWorker {
		records = append(records, Record{Worker: avoid, Until: now})
		slices.SortFunc(records, byWorker)
	}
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
		return Record{Worker: nthAbsent(records, first, n-len(released))}, nil
	case len(expired) > 0:
		return expired[k.random(len(expired))], nil
	}
	return Record{}, fullError{k.cfg.firstWorker, k.cfg.lastWorker, tickTime(k.cfg.layout, soonest+1), lastClaim}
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
