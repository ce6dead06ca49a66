package segment

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/firnid/firn/internal/health"
)

// A master is one store's counter, as one generator knows it. After Open, only the
// refiller changes it.
type master struct {
	shape shape
	store Store
	name  string
	label string // for errors
	floor int64

	seen     int64 // the highest Last that the store has shown
	err      error // of the last attempt
	failedAt time.Time
	failing  health.Alarm
	retiring health.Alarm
	calls    *sync.WaitGroup // store calls that have not returned
}

// A run is the ranks in (after, last] of one master.
type run struct {
	master      *master
	after, last int64
}

func (r run) len() int64 { return r.last - r.after }

// cut removes the first n ranks of r, or all if it has fewer, and returns them.
func (r *run) cut(n int64) run {
	head := run{r.master, r.after, r.after + min(n, r.len())}
	r.after = head.last
	return head
}

// take advances the counter past n IDs, or past the few that it has left, and
// returns them. It is the only source of a generator's IDs.
func (m *master) take(ctx context.Context, n int64) (run, error) {
	// After a failure the store may be another server, so it is looked over first.
	if m.err != nil {
		if err := m.refresh(ctx); err != nil {
			return run{}, err
		}
	}
	for {
		before := m.seen
		room := m.shape.limit() - max(before, m.floor)
		if room <= 0 {
			return run{}, m.exhausted()
		}
		span := room
		if n <= room/m.shape.stride {
			span = n * m.shape.stride
		}
		c, err := m.call(ctx, func() (Counter, error) { return m.store.Advance(ctx, m.name, m.floor, span) })
		if errors.Is(err, ErrExhausted) { // Others may have taken some of the room.
			if err = m.refresh(ctx); err == nil && m.seen == before {
				err = m.exhausted()
			}
			if err == nil {
				continue
			}
		}
		if err = m.observe(c, span, err); err != nil {
			return run{}, err
		}
		r := run{m, m.shape.rank(c.Last - span), m.shape.rank(min(c.Last, m.shape.limit()))}
		if r.len() > 0 {
			return r, nil
		}
	}
}

func (m *master) exhausted() error {
	return fmt.Errorf("%w: it has %d bits", ErrExhausted, 63-m.shape.randomBits)
}

func (m *master) get(ctx context.Context) (Counter, error) {
	return m.call(ctx, func() (Counter, error) { return m.store.Get(ctx, m.name) })
}

func (m *master) refresh(ctx context.Context) error {
	c, err := m.get(ctx)
	return m.observe(c, 0, err)
}

// observe checks the store's reply to adding span against all that it said before.
func (m *master) observe(c Counter, span int64, err error) error {
	const advice = "stop every process that uses it, raise it above every ID issued, and start them again"
	switch {
	case errors.Is(err, ErrNotFound):
		return fmt.Errorf("%w: it has vanished (%v); %s", ErrRewound, err, advice) //nolint:errorlint // It is not merely missing.
	case err != nil:
		return err
	case c.shape() != m.shape:
		return fmt.Errorf("%w: it is pinned to %v, and this process has %v", ErrMismatch, c.shape(), m.shape)
	case c.Last < span || c.Last-span < m.seen:
		return fmt.Errorf("%w from %d to %d; %s", ErrRewound, m.seen, c.Last-span, advice)
	}
	m.seen = c.Last
	return nil
}

// call returns when ctx ends even if the store does not, as go-redis and one SQLite
// driver do not. The reply is then dropped. Unlike await.Call it allows no time to wind
// down, since several masters share one caller's wait timeout, and Close can wait for it.
func (m *master) call(ctx context.Context, f func() (Counter, error)) (Counter, error) {
	var c Counter
	done := make(chan error, 1)
	m.calls.Add(1)
	go func() {
		defer m.calls.Done()
		var err error
		c, err = f()
		done <- err
	}()
	select {
	case err := <-done:
		if err == nil || ctx.Err() == nil {
			return c, err
		}
	case <-ctx.Done():
	}
	return Counter{}, noAnswer(m.store)
}

// record notes the outcome of an attempt.
func (m *master) record(err error) {
	if m.err = nil; err != nil {
		m.err, m.failedAt = fmt.Errorf("%s: %w", m.label, err), time.Now()
	}
}

// distrusted reports whether the buffered IDs may have been granted to others too.
func (m *master) distrusted() bool {
	return errors.Is(m.err, ErrRewound) || errors.Is(m.err, ErrMismatch)
}

// retired reports whether the master will never be asked again. A rewound counter
// is not trusted when it passes this generator's mark, since others' may be higher.
func (m *master) retired() bool { return m.distrusted() || errors.Is(m.err, ErrExhausted) }
