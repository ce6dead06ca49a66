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
func (r *renewer) choose(ctx context.Context, now int64, avoid int) (Record, error) {
	first, count := r.cfg.pool()

	// A record that is behind the lost lease shows that the store forgot it, and perhaps
	// others that are still in use. Only this generator's own worker is surely not one.
	if worker := r.former.Worker; r.former.Until > 0 && worker != avoid {
		if record, _, err := r.store.get(ctx, worker); err != nil || record.Until < min(r.former.Until, now) {
			return record, err
		}
	}

	// A few guesses usually save reading the whole pool, which on some stores takes a
	// request for each worker.
	const guessing = 2 * time.Second
	for guesses, start := min(count/16+1, 64), r.sys.now().mono; guesses > 0 && r.sys.now().mono-start < guessing; guesses-- {
		worker := first + r.random(count)
		if worker == avoid {
			continue
		}
		if record, _, err := r.store.get(ctx, worker); err != nil || record.Owner == "" && record.Until < now {
			return record, err
		}
	}

	records, err := r.store.list(ctx)
	if err != nil {
		return Record{}, err
	}
	records = slices.DeleteFunc(records, func(record Record) bool {
		return record.Worker < first || record.Worker >= first+count || record.Worker == avoid
	})
	if avoid != noWorker {
		records = append(records, Record{Worker: avoid, Until: now})
		slices.SortFunc(records, byWorker)
	}
	var released, expired []Record
	soonest, lastClaim := int64(math.MaxInt64), time.Time{}
	for _, record := range records {
		if record.Claimed.After(lastClaim) {
			lastClaim = record.Claimed
		}
		switch {
		case record.Until >= now:
			soonest = min(soonest, record.Until)
		case record.Owner == "":
			released = append(released, record)
		default:
			expired = append(expired, record)
		}
	}

	switch free := len(released) + count - len(records); {
	case free > 0:
		n := r.random(free)
		if n < len(released) {
			return released[n], nil
		}
		return Record{Worker: nthAbsent(records, first, n-len(released))}, nil
	case len(expired) > 0:
		return expired[r.random(len(expired))], nil
	}
	return Record{}, fullError{r.cfg.firstWorker, r.cfg.lastWorker, tickTime(r.cfg.layout, soonest+1), lastClaim}
}

// nthAbsent counts from first, skipping the workers in sorted.
func nthAbsent(sorted []Record, first, n int) int {
	worker := first + n
	for _, record := range sorted {
		if record.Worker <= worker {
			worker++
		}
	}
	return worker
}

func (r *renewer) random(n int) int { return int(r.sys.random(int64(n))) }
