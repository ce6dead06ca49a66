package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/health"
	"github.com/firnid/firn/internal/sqldb"
)

// A counter is one store's counter, as one generator knows it. After Open, only the
// refiller changes it, apart from the atomic fields.
type counter struct {
	store      Store
	name       string
	shape      shape
	zone       *time.Location // nil unless it is daily
	statedJump int64          // negative for the default
	log        *slog.Logger
	calls      *sync.WaitGroup // store calls that have not returned
	dropBuffer func()          // discards the generator's IDs from this counter

	seen    atomic.Int64 // the highest Last that the store has shown; -1 before any
	suspect atomic.Bool  // a read has disagreed with seen, and no write has followed

	floor       int64 // no number at or below it may be granted
	rewind      error // that has been found and not yet repaired
	server      string
	largestJump int64
	unsaved     health.Alarm
}

// allocate advances the counter past n IDs, or past the few that it has left, and
// returns them. It is the only source of a counter's IDs.
func (c *counter) allocate(ctx context.Context, n int64) (run, error) {
	if c.seen.Load() < 0 { // This master was down at Open.
		if _, err := c.read(ctx); err != nil {
			return run{}, err
		}
	}
	for {
		position := max(c.position(), c.floor)
		span := min(times(n, c.shape.stride), c.shape.room(position))
		if span == 0 {
			return run{}, c.shape.exhausted(position)
		}
		stored, err := c.advance(ctx, span)
		if errors.Is(err, ErrExhausted) { // Others may have taken some of the room.
			if stored, err = c.advance(ctx, 0); err == nil && stored.Last > position {
				continue
			}
			if err == nil || errors.Is(err, ErrExhausted) {
				err = c.shape.exhausted(position)
			}
		}
		if err != nil {
			return run{}, err
		}
		after := stored.Last - span
		r := run{shape: &c.shape, after: c.shape.rank(after), last: c.shape.rank(min(stored.Last, c.shape.limit(after)))}
		if r.len() > 0 {
			return r, nil
		}
	}
}

// position is the number that the next range will follow, as far as is known.
func (c *counter) position() int64 { return max(c.seen.Load(), dayStart(c.zone, time.Now())) }

// advance adds span to the counter. If that shows a rewind, it grants nothing, and
// advance repairs the counter and adds span again.
func (c *counter) advance(ctx context.Context, span int64) (Counter, error) {
	stored, err := c.write(ctx, span)
	if errors.Is(err, ErrRewound) {
		stored, err = c.repair(ctx, span, err)
	}
	switch {
	case errors.Is(err, errDropped):
	case c.rewind != nil && err != nil:
		return stored, fmt.Errorf("%w, and cannot be repaired: %w", c.rewind, err)
	case c.rewind != nil:
		c.log.Warn("firn: repaired a counter; IDs issued since it went back may repeat", "counter", c.name, "error", c.rewind, "last", stored.Last)
		c.rewind = nil
	}
	return stored, err
}

var (
	errVanished = fmt.Errorf("%w: it has vanished", ErrRewound)

	// A generator does not create the table again, because that would break a restore.
	errDropped = fmt.Errorf("%w: its table is missing; unless a restore is under way, run the DDL from segment.Schema "+
		"before another process starts, and running generators will repair the counter", ErrRewound)
)

// repair raises the floor one jump above all that this generator has seen, because
// others may have been granted more. The floor stays, so if this write fails, the next
// one finishes the repair.
func (c *counter) repair(ctx context.Context, span int64, rewind error) (Counter, error) {
	c.dropBuffer() // The store may have granted these IDs again.
	c.rewind = cmp.Or(c.rewind, rewind)
	position := c.position()
	c.floor = max(c.floor, position+min(c.jumps(c.shape.room(position))))
	if errors.Is(rewind, errVanished) {
		c.server = "" // One jump is enough, on whatever server.
		if err := c.create(ctx); err != nil {
			return Counter{}, err
		}
	}
	return c.write(ctx, span)
}

// write makes one write, and checks its reply against all that the store showed before.
func (c *counter) write(ctx context.Context, span int64) (Counter, error) {
	seen := c.seen.Load()
	today, err := c.checkedDayStart(ctx)
	if err != nil {
		return Counter{}, err
	}
	r := Request{Name: c.name, Floor: max(c.floor, today), N: span, Server: c.server}
	if r.Floor == seen && seen > 0 && c.rewind == nil { // The floor would hide a rewind.
		r.Floor--
	}
	c.largestJump = max(c.largestJump, times(span, jumpRanges))
	r.Jump, r.MaxJump = c.jumps(c.shape.room(max(seen, r.Floor)))
	if c.zone != nil {
		r.Day = r.Floor - r.Floor%dayScale
		_, r.MaxDayJump = c.jumps(c.shape.room(r.Day))
	}

	g, err := call(ctx, c, func() (Grant, error) { return advanceOrJump(ctx, c.store, r) })
	switch {
	case sqldb.IsMissingTable(err):
		return Counter{}, errDropped
	case errors.Is(err, ErrNotFound):
		return Counter{}, errVanished
	case err != nil:
		return Counter{}, err
	}
	if err := c.accepts(g.Counter); err != nil {
		return Counter{}, err
	}
	c.server, c.largestJump = cmp.Or(g.Server, c.server), max(c.largestJump, g.Jump)
	c.report(g)
	if before := g.Last - g.Skipped - span; before < max(seen, r.Floor) {
		return Counter{}, fmt.Errorf("%w from %d to %d", ErrRewound, max(seen, r.Floor), before)
	}
	if g.Unsaved != nil && r.Server == "" && c.server != "" {
		// Nothing tells a new process whether the server is new, so it jumps anyway.
		c.floor = max(c.floor, g.Last+min(c.jumps(c.shape.room(g.Last))))
		return c.write(ctx, span)
	}
	return g.Counter, c.observe(g.Counter)
}

func (c *counter) report(g Grant) {
	if g.Skipped > 0 {
		c.log.Warn("firn: a counter jumped, because its store may have lost writes: after a failover, a restore or a crash, "+
			"or needlessly after a rebuild of the table or Redis's first replica or backup", "counter", c.name, "skipped", g.Skipped)
	}
	if g.Unsaved != nil {
		c.unsaved.Raise(c.log, "firn: cannot save the server, so each new process makes a counter jump; "+
			`run "firn segments create" or segment.Create once, with the right to INSERT`,
			fmt.Errorf("save the server's identity for counter %q: %w", c.name, g.Unsaved))
	}
}

// accepts checks what is pinned.
func (c *counter) accepts(stored Counter) error {
	switch {
	case stored.shape() != c.shape:
		return fmt.Errorf("%w: it is pinned to %v, and this process has %v", ErrMismatch, stored.shape(), c.shape)
	case stored.Last < 0:
		return fmt.Errorf("%w: it is damaged: it is at %d; set it above every ID issued", ErrMismatch, stored.Last)
	}
	return nil
}

// observe remembers how high the counter has been, if it accepts it.
func (c *counter) observe(stored Counter) error {
	if err := c.accepts(stored); err != nil {
		return err
	}
	for seen := c.seen.Load(); seen < stored.Last && !c.seen.CompareAndSwap(seen, stored.Last); {
		seen = c.seen.Load()
	}
	return nil
}

// check reads the counter, and reports whether a write should look at it. A read proves
// no rewind, because a replica or a demoted primary may have answered.
func (c *counter) check(ctx context.Context) bool {
	if seen := c.seen.Load(); seen >= 0 {
		if stored, err := c.read(ctx); refused(err) || err == nil && stored.Last < seen {
			c.suspect.Store(true)
		}
	}
	return c.suspect.Load()
}

func (c *counter) read(ctx context.Context) (Counter, error) {
	stored, err := c.get(ctx)
	if err != nil {
		return stored, err
	}
	return stored, c.observe(stored)
}

func (c *counter) get(ctx context.Context) (Counter, error) {
	return call(ctx, c, func() (Counter, error) { return c.store.Get(ctx, c.name) })
}

// create stores the counter at its floor, unless it exists.
func (c *counter) create(ctx context.Context) error {
	s := c.shape
	fresh := Counter{
		Name: c.name, Last: c.floor,
		Stride: s.stride, Remainder: s.remainder, RandomBits: s.randomBits, Digits: s.digits, Zone: s.zone,
	}
	_, err := call(ctx, c, func() (Counter, error) { return fresh, c.store.Create(ctx, fresh) })
	return err
}

// call returns when ctx ends even if the store does not. The reply is then dropped.
func call[T any](ctx context.Context, c *counter, f func() (T, error)) (T, error) {
	result, err := await.Tracked(ctx, c.calls, f)
	if err != nil && ctx.Err() != nil {
		err = noAnswer(c.store)
	}
	return result, err
}
