package entid

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"entgo.io/ent"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

var (
	errNilSource = errors.New("the hook's source is nil: pass it a generator, such as the one from assigner.Open")
	errNoMixin   = errors.New(`its schema declares the key without entid: list entid.Mixin there instead (with field.Int64("id"), CreateBulk links the wrong rows on MySQL)`)
)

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
// SetID, and leaves other schemas alone. The hooks after it see the key before
// the insert, and every hook sees it afterwards.
//
// A create blocks while src does. It fails and stores nothing if src is nil or
// fails, or if the client needs Firn's extension and was generated without it.
// The hook is safe for concurrent use.
func Hook(src sqltype.Source, opts ...Option) ent.Hook {
	h := newHook(src, accessOf[sqltype.ID]{}, accessOf[int]{}, accessOf[int64]{}, accessOf[uint64]{})
	h.err = errors.Join(h.err, arg.Apply(h, opts))
	return h.wrap
}

// HookOf is [Hook] for keys of type K. A client needs one for each key type.
func HookOf[K Key](src sqltype.Source) ent.Hook { return newHook(src, accessOf[K]{}).wrap }

type hook struct {
	src          sqltype.Source
	tables       sqltype.TableSource // src, if it is one
	err          error               // a mistake in the arguments, reported when an ID is needed
	largeNumbers bool
	keyTypes     []keyAccess

	schemas sync.Map // a mutation's reflect.Type to its *schemaInfo
}

func newHook(src sqltype.Source, keyTypes ...keyAccess) *hook {
	if arg.IsNil(src) {
		return &hook{err: errNilSource, keyTypes: keyTypes}
	}
	tables, _ := src.(sqltype.TableSource)
	return &hook{src: src, tables: tables, keyTypes: keyTypes}
}

func (h *hook) wrap(next ent.Mutator) ent.Mutator { return &mutator{h, next} }

type mutator struct {
	hook *hook
	next ent.Mutator
}

// Mutate leaves the work to fill, because CreateBulk nests a call for every row.
func (w *mutator) Mutate(ctx context.Context, m ent.Mutation) (ent.Value, error) {
	filled, before, err := w.hook.fill(ctx, m)
	if err != nil {
		return nil, err
	}
	value, err := w.next.Mutate(ctx, m)
	if err != nil && filled != nil { // The builder gets another key if it is saved again.
		filled.key.set(m, before)
	}
	return value, err
}

func (h *hook) schemaOf(m ent.Mutation) *schemaInfo {
	if s, ok := h.schemas.Load(reflect.TypeOf(m)); ok {
		return s.(*schemaInfo)
	}
	s := new(schemaInfo)
	for _, key := range h.keyTypes {
		if key.fits(m) {
			s = inspect(m, key)
		}
	}
	h.schemas.Store(reflect.TypeOf(m), s)
	return s
}

// fill gives a new row a key unless it has one. If it does, it returns the
// row's schema and what the key was before.
func (h *hook) fill(ctx context.Context, m ent.Mutation) (filled *schemaInfo, before int64, err error) {
	if !m.Op().Is(ent.OpCreate) {
		return nil, 0, nil
	}
	s := h.schemaOf(m)
	if s.key == nil {
		return nil, 0, nil
	}
	var id sqltype.ID
	before, exists := s.key.get(m)
	switch {
	case !exists: // The mixin's default would have set it.
		err = errNoMixin
	case s.noExtension:
		err = errNoExtension
	case before == 0 || before == int64(sqltype.Unset) || before == unfilledInteger:
		id, err = h.next(ctx, s, m.Type())
	case h.tables != nil:
		_, err = h.tables.KeyFor(m.Type(), sqltype.ID(before))
	}
	if err != nil {
		return nil, 0, fmt.Errorf("entid: create %s: %w", m.Type(), err)
	}
	if id == 0 {
		return nil, 0, nil
	}
	s.key.set(m, int64(id))
	if m, ok := m.(extended); ok {
		m.MarkFirnKey()
	}
	return s, before, nil
}

// next returns a new key for a table.
func (h *hook) next(ctx context.Context, s *schemaInfo, table string) (id sqltype.ID, err error) {
	switch {
	case h.err != nil:
		return 0, h.err
	case h.tables != nil:
		id, err = h.tables.KeyFor(table, 0)
	default:
		id, err = h.src.Next(ctx)
	}
	switch {
	case err != nil:
		return 0, err
	case id <= 0:
		return 0, fmt.Errorf("the source, a %T, gave %d, but a new ID must be positive", h.src, id)
	case s.jsonNumber != "" && !h.largeNumbers:
		return id, jsonnum.Check(int64(id), s.jsonNumber, "entid", "entid.Mixin")
	}
	return id, nil
}
