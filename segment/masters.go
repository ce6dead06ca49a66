package segment

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"
)

// rest is how long a master that failed is tried only after all the others.
const rest = 10 * time.Second

// masters is the stores that a generator uses, the next to be asked first.
type masters []*master

// take returns a run of n IDs from the first master that gives one within its
// share of the timeout. They take turns, so that a dead one is noticed.
func (ms masters) take(ctx context.Context, n int64, timeout time.Duration) (run, bool) {
	var ready, resting masters
	for _, m := range ms {
		switch {
		case m.retired():
		case m.err != nil && time.Since(m.failedAt) < rest:
			resting = append(resting, m)
		default:
			ready = append(ready, m)
		}
	}
	slices.SortFunc(resting, func(a, b *master) int { return a.failedAt.Compare(b.failedAt) })

	candidates := slices.Concat(ready, resting)
	for i, m := range candidates {
		share := timeout
		if i < len(candidates)-1 {
			share /= time.Duration(len(candidates))
		}
		attempt, cancel := context.WithTimeout(ctx, share)
		r, err := m.take(attempt, n)
		cancel()
		if m.record(err); err == nil {
			at := slices.Index(ms, m)
			copy(ms[at:], ms[at+1:])
			ms[len(ms)-1] = m
			return r, true
		}
	}
	return run{}, false
}

// err joins the errors of the masters whose last attempt failed.
func (ms masters) err() error {
	var errs []error
	for _, m := range ms {
		errs = append(errs, m.err)
	}
	return errors.Join(errs...)
}

func (ms masters) retired() bool {
	return !slices.ContainsFunc(ms, func(m *master) bool { return !m.retired() })
}

// report logs each master's change of health.
func (ms masters) report(log *slog.Logger) {
	for _, m := range ms {
		switch {
		case m.retired():
			m.retiring.Raise(log, "firn: no longer using a counter", m.err)
		case m.err != nil:
			m.failing.Raise(log, "firn: cannot fetch a range; retrying", m.err)
		default:
			m.failing.Clear(log, "firn: the store is answering again")
		}
	}
}
