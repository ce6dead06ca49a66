package entid

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"entgo.io/ent"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/sqltype"
)

var (
	errNilSource = errors.New("the hook's source is nil: pass it a generator, such as the one from assigner.Open")
	errNoMixin   = errors.New(`its schema declares the key without entid: list entid.Mixin there instead (with field.Int64("id"), CreateBulk links the wrong rows on MySQL)`)
	errNoDriver  = errors.New("the client does not use Firn's driver, which keeps upserts and bulk creates from storing the wrong keys: " +
		"replace ent.Open(name, dsn) with ent.NewClient(ent.Driver(entid.OpenDB(name, db))), or ent.Driver(drv) with ent.Driver(entid.Wrap(drv))")
)

// maxJSONNumber is the largest integer that JavaScript tells from its neighbours.
const maxJSONNumber = 1<<53 - 1

// An Option configures [Hook].
type Option func(*hook) error

// WithLargeNumbers says that clients read 64-bit JSON numbers exactly, or never
// see a key. Without it, an ID above 2^53 is refused for an [IntMixin] key that
// is a number in JSON, or has an edge field that is, because JavaScript would
// round it. The struct tag firn:"fill" says the same for one key.
func WithLargeNumbers() Option {
	return func(h *hook) error {
		h.largeNumbers = true
		return nil
	}
}

// Hook returns a hook for client.Use that gives an ID from src to each new entity
// whose schema has [Mixin] or an integer mixin. It keeps a nonzero key given with
// SetID, and leaves other schemas alone. Install it first, so that other hooks
// see the key; for bulk upserts, see also [StoredKeys].
//
// A create blocks while src does. It fails and stores nothing if src is nil or
// fails. It also fails if the client does not use the driver from [OpenDB] or
// [Wrap], when the key is a plain integer or the client can upsert. The hook is
// safe for concurrent use.
func Hook(src sqltype.Source, opts ...Option) ent.Hook {
	h := newHook(src, accessOf[sqltype.ID]{}, accessOf[int]{}, accessOf[int64]{}, accessOf[uint64]{})
	h.err = errors.Join(h.err, arg.Apply(h, opts))
	return h.wrap
}

// HookOf is [Hook] for keys of type K. A client needs one for each key type.
func HookOf[K Key](src sqltype.Source) ent.Hook { return newHook(src, accessOf[K]{}).wrap }

// StoredKeys is a hook that gives the hooks before it the stored keys of a bulk
// upsert, or zero where the database does not report one. Ent itself leaves a row
// that already existed with its proposed key, and only the last hook can correct
// that in time.
//
// So a bulk upsert fails before it runs if another hook follows [Hook] and this
// one does not. Put it at the end of the schema's Hooks, or at the end of
// client.Use if the schema and its mixins have none. Privacy policies, and hooks
// that hook.On limits to other operations, do not need it.
func StoredKeys(next ent.Mutator) ent.Mutator { return withoutKeys.wrap(next) }

var withoutKeys hook

type hook struct {
	src          sqltype.Source
	err          error // a mistake in the arguments, reported when an ID is needed
	largeNumbers bool
	keyTypes     []keyAccess

	schemas sync.Map // a mutation's reflect.Type to its *schemaHook
}

func newHook(src sqltype.Source, keyTypes ...keyAccess) *hook {
	h := &hook{src: src, keyTypes: keyTypes}
	if arg.IsNil(src) {
		h.err = errNilSource
	}
	return h
}

func (h *hook) wrap(next ent.Mutator) ent.Mutator { return &mutator{hook: h, next: next} }

// A schemaHook is a hook's state for one schema.
type schemaHook struct {
	entity
	key       keyAccess // nil if this hook does not fill the key
	conflicts conflicts
}

func (h *hook) schemaOf(m ent.Mutation) *schemaHook {
	s, ok := h.schemas.Load(reflect.TypeOf(m))
	if !ok {
		found := &schemaHook{entity: inspect(m)}
		for _, key := range h.keyTypes {
			if found.firn && key.fits(m) {
				found.key = key
			}
		}
		s, _ = h.schemas.LoadOrStore(reflect.TypeOf(m), found)
	}
	return s.(*schemaHook)
}

// Ent builds a mutator for each row and calls it once, so one allocation serves
// for both the mutator and its first create.
type mutator struct {
	hook  *hook
	next  ent.Mutator
	first create
}

// Mutate leaves the work to begin and end, because CreateBulk nests a call for
// every row, so each byte of this frame counts.
func (w *mutator) Mutate(ctx context.Context, m ent.Mutation) (ent.Value, error) {
	c, isOwn, err := w.begin(ctx, m)
	if err != nil {
		return nil, err
	}
	var value ent.Value
	switch {
	case c == nil:
		return w.next.Mutate(ctx, m)
	case !isOwn: // An earlier hook of Firn's began it, and will end it.
		if value, err = w.next.Mutate(ctx, m); err == nil {
			c.end(value, nil)
		}
		return value, err
	case c.filled:
		value, err = withNewKey(c, w.next, m)
	default:
		value, err = w.next.Mutate(c, m)
	}
	c.end(value, err)
	return value, err
}

// begin fills the key of a create. For a mutation that it leaves to others, it
// returns nil or the create of an earlier hook.
func (w *mutator) begin(ctx context.Context, m ent.Mutation) (c *create, isOwn bool, err error) {
	if !m.Op().Is(ent.OpCreate) {
		return nil, false, nil
	}
	s := w.hook.schemaOf(m)
	if s.firn && s.key == nil {
		return begun(ctx, m), false, nil
	}
	if c = &w.first; c.used.Swap(true) {
		c = new(create)
	}
	c.Context, c.schema = ctx, s
	if !s.firn {
		return c, true, nil // The driver then leaves it alone too.
	}
	c.mutation = m
	if err := w.hook.fill(c); err != nil {
		return nil, false, fmt.Errorf("entid: create %s: %w", m.Type(), err)
	}
	if !c.filled {
		if earlier := begun(ctx, m); earlier != nil { // The hook is installed twice.
			return earlier, false, nil
		}
	}
	return c, true, nil
}

// begun returns the create that an earlier hook began for m, or nil.
func begun(ctx context.Context, m ent.Mutation) *create {
	if c := createOf(ctx); c != nil && c.mutation == m {
		return c
	}
	return nil
}

// fill gives c's row a key unless it has one.
func (h *hook) fill(c *create) error {
	s := c.schema
	if s.needsDriver && !reachesFirn(reflect.Indirect(reflect.ValueOf(c.mutation)).FieldByIndex(s.driverField), 0) {
		return errNoDriver
	}
	before, exists := s.key.get(c.mutation)
	if !exists && !s.integer { // The mixin's default would have set it.
		return errNoMixin
	}
	if before != 0 && before != int64(sqltype.Unset) && before != unfilledInteger {
		return nil
	}
	id, err := h.next(c.Context, s)
	if err != nil {
		return err
	}
	s.key.set(c.mutation, int64(id))
	c.filled, c.wasZero = true, before == 0
	return nil
}

func (h *hook) next(ctx context.Context, s *schemaHook) (sqltype.ID, error) {
	if h.err != nil {
		return 0, h.err
	}
	id, err := h.src.Next(ctx)
	switch {
	case err != nil:
		return 0, err
	case id <= 0:
		return 0, fmt.Errorf("the source, a %T, gave %d, but a new ID must be positive", h.src, id)
	case id > maxJSONNumber && s.jsonNumber != "" && !h.largeNumbers:
		return 0, fmt.Errorf("%s is a number in JSON, and JavaScript would round the ID %d: "+
			"use the snowflake.JavaScriptSafe layout, or entid.Mixin, or tag the key `json:\"id,string\"` and its edge fields likewise; "+
			"if every client reads 64-bit numbers, add entid.WithLargeNumbers() or tag the key `firn:\"fill\"`", s.jsonNumber, id)
	}
	return id, nil
}
