package assigner

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"
)

const noWorker = -1

// A workerRange is consecutive workers, as a store numbers them.
type workerRange struct{ first, count int }

func (w workerRange) end() int { return w.first + w.count }

// usual leaves out a sixteenth of each half of a pool, at its outer end. Generators take
// those workers last, so that [ReservePast] finds some whose past is unused.
func (w workerRange) usual() workerRange {
	spare := w.count / 32
	return workerRange{w.first + spare, w.count - 2*spare}
}

func (w workerRange) and(other workerRange) workerRange {
	first := max(w.first, other.first)
	return workerRange{first, min(w.end(), other.end()) - first}
}

// of returns a copy of the records that are in w.
func (w workerRange) of(records []Record) []Record {
	return slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.Worker < w.first || r.Worker >= w.end() })
}

// preferred returns the half of the workers that the server behind f claims from. The
// server before it used the other half, so in a split brain the two keep apart.
func (r *renewer) preferred(f fence) workerRange {
	all := r.cfg.pool()
	switch half := all.count / 2; {
	case !r.store.hasFence() || half == 0:
		return all
	case f.changes%2 == 0:
		return workerRange{all.first, half}
	default:
		return workerRange{all.first + half, all.count - half}
	}
}

// A search is for a worker to claim.
type search struct {
	fence fence
	avoid int // a worker that counts as held, or noWorker
	races int // how many claims other processes have won first
}

// isFree also accepts a worker that was released with early timestamps, if a span from
// now can end above them. Otherwise a restart above a fence would have to wait.
func (s search) isFree(r Record, now int64) bool {
	if s.fence.tick > 0 && now <= s.fence.tick+s.fence.lease {
		now += s.fence.lease
	}
	return r.Owner == "" && r.Until < now
}

// choose returns the record of a worker that can be claimed; an absent worker's has only
// its number. It keeps to the preferred workers if it can.
func (r *renewer) choose(ctx context.Context, s search) (Record, error) {
	now, all, preferred := r.position().now, r.cfg.pool(), r.preferred(s.fence)
	usual := preferred.and(all.usual())

	// A record that is behind the lost lease shows that the store forgot it, and perhaps
	// others that are still in use. Only this generator's own worker is surely not one.
	if former := r.former.record; former.Until > 0 && former.Worker != s.avoid {
		if record, err := r.store.get(ctx, former.Worker); err != nil || record.Until < min(former.Until, now) {
			return record, err
		}
	}

	// A few guesses usually save reading the whole pool, which on some stores takes a
	// request for each worker. Half of a pool is more often full, so it gets fewer.
	const guessing = 2 * time.Second
	guesses := min(preferred.count/16+1, 64)
	if preferred != all {
		guesses = min(guesses, 6)
	}
	for start := r.sys.now().mono; guesses > 0 && r.sys.now().mono-start < guessing; guesses-- {
		worker := usual.first + r.random(usual.count)
		if worker == s.avoid {
			continue
		}
		if record, err := r.store.get(ctx, worker); err != nil || s.isFree(record, now) {
			return record, err
		}
	}

	records, err := r.store.list(ctx)
	if err != nil {
		return Record{}, err
	}
	records = slices.DeleteFunc(all.of(records), func(record Record) bool { return record.Worker == s.avoid })
	if s.avoid != noWorker {
		records = append(records, Record{Worker: s.avoid, Owner: "avoided", Until: now})
		slices.SortFunc(records, byWorker)
	}
	for _, workers := range []workerRange{usual, preferred, all.usual(), all} {
		if record, ok := r.pick(s, workers, workers.of(records), now); ok {
			return record, nil
		}
	}
	return Record{}, r.fullError(records)
}

// pick chooses at random among the absent and the released. Failing that, it takes the
// worker that expired first, because a live owner looks expired after an outage, and
// from the other side of a split brain. Each lost race widens that choice.
func (r *renewer) pick(s search, workers workerRange, sorted []Record, now int64) (Record, bool) {
	var released, expired []Record
	for _, record := range sorted {
		if s.isFree(record, now) {
			released = append(released, record)
		} else if record.Until < now {
			expired = append(expired, record)
		}
	}
	switch free := len(released) + workers.count - len(sorted); {
	case free > 0:
		n := r.random(free)
		if n < len(released) {
			return released[n], true
		}
		return Record{Worker: nthAbsent(sorted, workers.first, n-len(released))}, true
	case len(expired) > 0:
		slices.SortStableFunc(expired, func(a, b Record) int { return cmp.Compare(a.Until, b.Until) })
		return expired[r.random(min(len(expired), 1<<min(2*s.races, 30)))], true
	}
	return Record{}, false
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

// fullError is ErrNoFreeWorker with what a claimant needs to plan its wait.
type fullError struct {
	first, last int
	next        time.Time // the first expiry
	lastClaim   time.Time
}

func (r *renewer) fullError(held []Record) fullError {
	soonest, lastClaim := int64(math.MaxInt64-1), time.Time{}
	for _, record := range held {
		soonest, lastClaim = min(soonest, record.Until), later(lastClaim, record.Claimed)
	}
	return fullError{r.cfg.firstWorker, r.cfg.lastWorker, tickTime(r.cfg.layout, soonest+1), lastClaim}
}

func (fullError) Unwrap() error { return ErrNoFreeWorker }

func (e fullError) Error() string {
	return fmt.Sprintf("%v: %d to %d are all leased, and the next frees up at %s unless it is renewed; stop a process or widen the range",
		ErrNoFreeWorker, e.first, e.last, formatTime(e.next))
}
