package segment

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/firnid/firn/internal/health"
)

// backoff is how long a master that failed is tried only after all the others.
const backoff = 10 * time.Second

// A master is one place that a generator gets ranges from, and its health. After Open,
// only the refiller changes it.
type master struct {
	label    string // for errors
	allocate func(ctx context.Context, n int64) (run, error)
	counter  *counter // nil for a RangeSource

	err      error // of the last attempt
	failedAt time.Time
	failing  health.Alarm
	retiring health.Alarm
}

// record notes the outcome of an attempt.
func (m *master) record(err error) {
	if m.err = nil; err != nil {
		m.err, m.failedAt = fmt.Errorf("%s: %w", m.label, err), time.Now()
	}
}

// mismatched reports whether the buffered IDs may have been granted to others too.
func (m *master) mismatched() bool { return errors.Is(m.err, ErrMismatch) }

// retired reports whether the master will never be asked again. A daily counter that
// is exhausted has more IDs tomorrow.
func (m *master) retired() bool {
	return m.mismatched() || errors.Is(m.err, ErrExhausted) && (m.counter == nil || m.counter.zone == nil)
}

// masters is all of a generator's, the next to be asked first.
type masters []*master

// allocate returns a run of n IDs from the first master that gives one within its
// share of the timeout. They take turns, so that a dead one is noticed.
func (ms masters) allocate(ctx context.Context, n int64, timeout time.Duration) (run, bool) {
	var ready, failed masters
	for _, m := range ms {
		switch {
		case m.retired():
		case m.err != nil && time.Since(m.failedAt) < backoff:
			failed = append(failed, m)
		default:
			ready = append(ready, m)
		}
	}
	slices.SortFunc(failed, func(a, b *master) int { return a.failedAt.Compare(b.failedAt) })

	candidates := slices.Concat(ready, failed)
	for i, m := range candidates {
		share := timeout
		if i < len(candidates)-1 {
			share /= time.Duration(len(candidates))
		}
		attempt, cancel := context.WithTimeout(ctx, share)
		r, err := m.allocate(attempt, n)
		cancel()
		if m.record(err); err == nil {
			at := slices.Index(ms, m)
			copy(ms[at:], ms[at+1:])
			ms[len(ms)-1], r.master = m, m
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
