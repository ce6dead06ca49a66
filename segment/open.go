package segment

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	names "github.com/firnid/firn/internal/name"
)

// openTimeout bounds an Open whose context does not.
const openTimeout = 30 * time.Second

// Open returns a generator for the named counter in db, which may be MySQL,
// MariaDB, PostgreSQL or SQLite. It creates the table and the counter if they are
// missing, fetches the first range, and changes no setting of the pool. The name has
// at most 128 bytes, and white space around it is ignored.
//
// Open can return [ErrMismatch], [ErrNotFound] and [ErrExhausted]. It gives up after
// 30 seconds or when ctx ends; ctx bounds Open only.
func Open(ctx context.Context, db *sql.DB, name string, opts ...Option) (_ *Generator, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	store, err := newSQLStore(db, cfg.sql)
	if err != nil {
		return nil, err
	}
	return open(ctx, []Master{{store, cfg.shape.remainder}}, name, cfg)
}

// OpenStore is [Open] on any other store. It can also return [ErrNotDurable].
func OpenStore(ctx context.Context, store Store, name string, opts ...Option) (_ *Generator, err error) {
	defer wrap(&err)
	cfg, err := newStoreConfig(opts)
	if err != nil {
		return nil, err
	}
	return open(ctx, []Master{{store, cfg.shape.remainder}}, name, cfg)
}

// A Master is one of several independent stores that share out a counter's IDs.
type Master struct {
	Store     Store
	Remainder int64 // of its IDs, divided by the stride
}

// OpenMasters is [OpenStore] on several stores, which take turns. One that is down
// is skipped, in OpenMasters too, so IDs are unique but not in order. The stride
// cannot be changed later; one larger than len(masters) leaves room for more.
//
// Two masters with one remainder, or a master whose counter is pinned to another
// remainder or stride, are [ErrMismatch]. The counters are created only while every
// master answers and none has been used; add a later master's with [Create].
func OpenMasters(ctx context.Context, masters []Master, stride int64, name string, opts ...Option) (_ *Generator, err error) {
	defer wrap(&err)
	cfg, err := newStoreConfig(opts)
	switch {
	case err != nil:
		return nil, err
	case len(masters) == 0:
		return nil, errors.New("there are no masters")
	case cfg.shape.stride != 0:
		return nil, errors.New("OpenMasters takes each remainder from its Master, not from WithRemainder")
	}
	for i, m := range masters {
		if err := (shape{stride: stride, remainder: m.Remainder}).check(); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(masters[:i], func(other Master) bool { return other.Remainder == m.Remainder }) {
			return nil, fmt.Errorf("%w: two masters have remainder %d, and would issue the same IDs", ErrMismatch, m.Remainder)
		}
	}
	cfg.shape.stride = stride
	return open(ctx, masters, name, cfg)
}

// Create makes a counter as [Open] would, takes no range from it, and returns it.
// It heeds [WithStart], [WithRemainder] and [WithRandomBits]. A counter that exists
// is kept, and raised to the start; one that is pinned otherwise is [ErrMismatch].
func Create(ctx context.Context, store Store, name string, opts ...Option) (_ Counter, err error) {
	defer wrap(&err)
	cfg, err := newStoreConfig(opts)
	if err != nil {
		return Counter{}, err
	}
	ms, _, err := attach(ctx, []Master{{store, cfg.shape.remainder}}, name, cfg)
	if err != nil {
		return Counter{}, err
	}
	if m := ms[0]; m.seen < m.floor {
		return store.Advance(ctx, m.name, m.floor, 0)
	}
	return store.Get(ctx, ms[0].name)
}

func open(ctx context.Context, list []Master, name string, cfg config) (_ *Generator, err error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%w (%w)", err, ctx.Err())
		}
	}()
	ms, step, err := attach(ctx, list, name, cfg)
	if err != nil {
		return nil, err
	}
	cfg.step, cfg.log = cmp.Or(cfg.step, step), cmp.Or(cfg.log, slog.Default())
	g := newGenerator(ms, cfg)
	if err := g.start(ctx, ms); err != nil {
		return nil, err
	}
	return g, nil
}

// attach finds or creates the counter on each master and checks what is pinned. It
// also returns the step that suits them.
func attach(ctx context.Context, list []Master, name string, cfg config) (_ masters, step int64, err error) {
	if name, err = names.Clean("counter name", name); err != nil {
		return nil, 0, err
	}
	ms, calls := make(masters, len(list)), new(sync.WaitGroup)
	for i, m := range list {
		if m.Store == nil {
			return nil, 0, errors.New("the store is nil")
		}
		ms[i] = &master{store: m.Store, name: name, label: fmt.Sprintf("counter %q", name), calls: calls}
		if len(list) > 1 {
			ms[i].label += fmt.Sprintf(" on the master with remainder %d", m.Remainder)
		}
		cfg.existing = cfg.existing || isForeign(m.Store)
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
	if slices.ContainsFunc(ms, func(m *master) bool { return isSQLiteFile(m.store) }) {
		step = sqliteStep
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
		reading.Go(func() {
			var err error
			found[i], err = m.get(ctx)
			m.record(err)
		})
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
