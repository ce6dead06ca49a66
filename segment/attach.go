package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firnid/firn/internal/arg"
	names "github.com/firnid/firn/internal/name"
)

// attach finds or creates the counter on each master and checks what is pinned. It
// also returns the step that suits them.
func attach(ctx context.Context, list []Master, name string, cfg config) (_ masters, step int64, err error) {
	if name, err = names.Clean("counter name", name); err != nil {
		return nil, 0, err
	}
	ms, calls := make(masters, len(list)), new(sync.WaitGroup)
	for i, m := range list {
		if arg.IsNil(m.Store) {
			return nil, 0, errors.New("the store is nil")
		}
		ms[i] = &master{store: m.Store, name: name, label: fmt.Sprintf("counter %q", name), calls: calls}
		if len(list) > 1 {
			ms[i].label += fmt.Sprintf(" on the master with remainder %d", m.Remainder)
		}
		cfg.existing = cfg.existing || defaultsOf(m.Store).ExistingCounter
	}

	found := ms.survey(ctx)
	base := shape{stride: 1}
	if i := slices.IndexFunc(ms, answered); i >= 0 && cfg.existing {
		base = found[i].shape()
	}
	for i, m := range ms {
		m.shape = shape{cfg.shape.stride, list[i].Remainder, cfg.shape.randomBits}.or(base)
		if err := m.shape.check(); err != nil {
			return nil, 0, fmt.Errorf("%s is damaged: %w", m.label, err)
		}
		m.floor = cfg.floor(m.shape)
	}
	if err := ms.accept(found); err != nil {
		return nil, 0, err
	}
	if !cfg.existing && slices.ContainsFunc(ms, missing) {
		if found, err = ms.create(ctx); err != nil {
			return nil, 0, err
		}
	}
	if slices.ContainsFunc(ms, refused) || !slices.ContainsFunc(ms, answered) {
		return nil, 0, ms.err()
	}

	step = defaultStep
	for _, m := range ms {
		step = max(step, min(defaultsOf(m.store).Step, maxStep))
	}
	if own := found[slices.IndexFunc(ms, answered)].Step; own > 0 {
		step = min(own, maxStep)
	}
	return ms, step, nil
}

func answered(m *master) bool { return m.err == nil }
func missing(m *master) bool  { return errors.Is(m.err, ErrNotFound) }

// refused tells a master that is set up wrongly from one that is down.
func refused(m *master) bool {
	return missing(m) || errors.Is(m.err, ErrNotDurable) || errors.Is(m.err, ErrMismatch)
}

// survey reads every master's counter at once.
func (ms masters) survey(ctx context.Context) []Counter {
	if len(ms) > 1 { // Do not wait long for one that is down.
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
	}
	found := make([]Counter, len(ms))
	var reading sync.WaitGroup
	for i, m := range ms {
		reading.Add(1)
		go func() {
			defer reading.Done()
			var err error
			found[i], err = m.get(ctx)
			m.record(err)
		}()
	}
	reading.Wait()
	return found
}

// accept checks the counters that a survey found.
func (ms masters) accept(found []Counter) error {
	for i, m := range ms {
		if answered(m) {
			if m.record(m.observe(found[i], 0, nil)); m.err != nil {
				return m.err
			}
		}
	}
	return nil
}

// create makes the missing counters, unless another master's has been used or
// cannot be seen: they may then have been lost. It surveys the result, which may be
// another process's work.
func (ms masters) create(ctx context.Context) ([]Counter, error) {
	fresh := !slices.ContainsFunc(ms, func(m *master) bool { return !missing(m) && (m.err != nil || m.seen > m.floor) })
	for _, m := range ms {
		if fresh && missing(m) {
			c := Counter{Name: m.name, Last: m.floor, Stride: m.shape.stride, Remainder: m.shape.remainder, RandomBits: m.shape.randomBits}
			if _, err := m.call(ctx, func() (Counter, error) { return c, m.store.Create(ctx, c) }); err != nil {
				return nil, fmt.Errorf("create %s: %w", m.label, err)
			}
		}
	}
	found := ms.survey(ctx)
	if !fresh && slices.ContainsFunc(ms, missing) {
		return nil, fmt.Errorf("%w; it may have been lost, since another master's is in use or cannot be seen: "+
			"make it with Create, starting above every ID issued", ms.err())
	}
	return found, ms.accept(found)
}
