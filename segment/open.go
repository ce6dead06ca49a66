package segment

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"time"
)

// openTimeout bounds an Open or a Create whose context does not.
const openTimeout = 30 * time.Second

// Open returns a generator for the named counter in db, which may be MySQL,
// MariaDB, PostgreSQL or SQLite. It creates the table and the counter if they are
// missing, and fetches the first range. The name has at most 128 bytes, and
// white space around it is ignored.
//
// Open can return [ErrMismatch], [ErrExhausted] and [ErrNotFound], which it does for
// a counter that the database shows was deleted. It gives up after 30 seconds or when ctx ends; ctx bounds Open only.
func Open(ctx context.Context, db *sql.DB, name string, opts ...Option) (ids *Generator, err error) {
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
func OpenStore(ctx context.Context, store Store, name string, opts ...Option) (ids *Generator, err error) {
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
func OpenMasters(ctx context.Context, masters []Master, stride int64, name string, opts ...Option) (ids *Generator, err error) {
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
// It heeds [WithStart], [WithRemainder], [WithRandomBits], [WithDaily] and [WithJump].
// A counter that exists is kept, and raised to the start; one that is pinned otherwise
// is [ErrMismatch]. It gives up after 30 seconds or when ctx ends.
func Create(ctx context.Context, store Store, name string, opts ...Option) (counter Counter, err error) {
	defer wrap(&err)
	cfg, err := newStoreConfig(opts)
	if err != nil {
		return Counter{}, err
	}
	ctx, finish := bound(ctx)
	defer finish(&err)
	cfg.onPurpose = true
	ms, _, err := attach(ctx, []Master{{store, cfg.shape.remainder}}, name, cfg)
	if err != nil {
		return Counter{}, err
	}
	counter, err = ms[0].counter.advance(ctx, 0)
	ms[0].record(err)
	return counter, ms[0].err
}

// bound limits ctx to openTimeout. The function frees it, and adds its end to an error.
func bound(ctx context.Context) (context.Context, func(*error)) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	return ctx, func(err *error) {
		if *err != nil && ctx.Err() != nil {
			*err = fmt.Errorf("%w (%w)", *err, ctx.Err())
		}
		cancel()
	}
}

func open(ctx context.Context, list []Master, name string, cfg config) (_ *Generator, err error) {
	ctx, finish := bound(ctx)
	defer finish(&err)
	ms, step, err := attach(ctx, list, name, cfg)
	if err != nil {
		return nil, err
	}
	cfg.step = cmp.Or(cfg.step, step)
	return start(ctx, ms, ms[0].counter.calls, cfg)
}
