package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/health"
)

// attach finds or creates the counter on each master and checks what is pinned. It
// also returns the step that suits them.
func attach(ctx context.Context, list []Master, name string, cfg config) (_ masters, step int64, err error) {
	if name, err = arg.Name("counter name", name); err != nil {
		return nil, 0, err
	}
	ms, calls := make(masters, len(list)), new(sync.WaitGroup)
	for i, m := range list {
		if err := arg.NotNil("the store", m.Store); err != nil {
			return nil, 0, err
		}
		c := &counter{store: m.Store, name: name, statedJump: cfg.jump, log: cfg.logger(), calls: calls, dropBuffer: func() {}}
		c.seen.Store(-1)
		ms[i] = &master{label: fmt.Sprintf("counter %q", name), allocate: c.allocate, counter: c}
		if len(list) > 1 {
			ms[i].label += fmt.Sprintf(" on the master with remainder %d", m.Remainder)
		}
		cfg.existing = cfg.existing || defaultsOf(m.Store).ExistingCounter
	}

	found := ms.survey(ctx)
	base := shape{stride: 1}
	if i := slices.IndexFunc(ms, answered); i >= 0 && cfg.existing {
		base = found[i].shape()
		if err := base.check(); err != nil {
			return nil, 0, fmt.Errorf("%s is damaged: %w", ms[i].label, err)
		}
	}
	for i, m := range ms {
		stated := cfg.shape
		stated.remainder = list[i].Remainder
		if err := m.counter.configure(stated.or(base), cfg); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", m.label, err)
		}
	}
	if err := ms.accept(found); err != nil {
		return nil, 0, err
	}
	deleted := func(m *master) bool { return errors.Is(m.err, health.ErrDeleted) && !cfg.onPurpose }
	if !cfg.existing && slices.ContainsFunc(ms, missing) && !slices.ContainsFunc(ms, deleted) {
		if found, err = ms.create(ctx); err != nil {
			return nil, 0, err
		}
	}
	if slices.ContainsFunc(ms, func(m *master) bool { return refused(m.err) }) || !slices.ContainsFunc(ms, answered) {
		return nil, 0, ms.err()
	}
	return ms, ms.defaultStep(found[slices.IndexFunc(ms, answered)]), nil
}

// configure sets the counter's shape, its zone, and the floor below the start.
func (c *counter) configure(s shape, cfg config) (err error) {
	if err := s.check(); err != nil {
		return err
	}
	if c.shape, c.zone = s, cfg.zone; s.digits == 0 {
		c.floor = int64(max(cfg.start, 1)-1) >> s.randomBits
		return nil
	}
	if c.zone == nil {
		if c.zone, err = loadZone(s.zone); err != nil {
			return err
		}
	}
	c.floor, err = dailyFloor(cfg.start, s, c.zone)
	return err
}

func (ms masters) defaultStep(stored Counter) int64 {
	step := int64(defaultStep)
	for _, m := range ms {
		step = max(step, defaultsOf(m.counter.store).Step)
	}
	switch {
	case stored.Step > 0:
		step = stored.Step
	case stored.Digits > 0:
		step = min(step, max(stored.shape().perDay()/dayRanges, 1))
	}
	return min(step, maxStep)
}

func answered(m *master) bool { return m.err == nil }
func missing(m *master) bool  { return errors.Is(m.err, ErrNotFound) }

// refused tells a store that is set up wrongly from one that is down.
func refused(err error) bool {
	return errors.Is(err, ErrNotFound) || errors.Is(err, ErrNotDurable) || errors.Is(err, ErrMismatch)
}

// survey reads every master's counter at once, so that one that is down delays no other.
func (ms masters) survey(ctx context.Context) []Counter {
	if len(ms) > 1 { // Do not wait long for one that is down.
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
	}
	found := make([]Counter, len(ms))
	_ = await.Each(len(ms), func(i int) (err error) { // Each master records its own error.
		found[i], err = ms[i].counter.get(ctx)
		ms[i].record(err)
		return err
	})
	return found
}

// accept checks the counters that a survey found.
func (ms masters) accept(found []Counter) error {
	for i, m := range ms {
		if answered(m) {
			if m.record(m.counter.observe(found[i])); m.err != nil {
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
	fresh := !slices.ContainsFunc(ms, func(m *master) bool {
		return !missing(m) && (m.err != nil || m.counter.seen.Load() > m.counter.floor)
	})
	for _, m := range ms {
		if fresh && missing(m) {
			if err := m.counter.create(ctx); err != nil {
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
