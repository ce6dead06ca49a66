package entid

import (
	"context"
	"errors"
	"fmt"

	"entgo.io/ent"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/sqltype"
)

var (
	errNilSource = errors.New("the hook's source is nil: pass it a generator, such as the one from assigner.Open")
	errNoMixin   = errors.New(`its schema declares the key by hand: list entid.Mixin there instead (with field.Int64("id"), CreateBulk links the wrong rows on MySQL)`)
)

// Hook returns a hook for client.Use that gives each new entity with a
// [sqltype.ID] key an ID from src. It keeps a nonzero key given with SetID, and
// leaves schemas with other key types alone. Install it first, so that other
// hooks see the key.
//
// A create blocks while src does. It fails and stores nothing if src is nil or
// fails, or if the key was not declared with [Mixin] or [Field]. The hook is
// safe for concurrent use.
func Hook(src sqltype.Source) ent.Hook { return HookOf[sqltype.ID](src) }

// HookOf is [Hook] for keys of type K. A client needs one for each key type.
func HookOf[K Key](src sqltype.Source) ent.Hook {
	if arg.IsNil(src) {
		src = nil
	}
	return func(next ent.Mutator) ent.Mutator {
		return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
			row, ok := m.(keyed[K])
			if !ok || !m.Op().Is(ent.OpCreate) {
				return next.Mutate(ctx, m)
			}
			before, filled, err := fill(ctx, src, row)
			if err != nil {
				return nil, err
			}
			value, err := next.Mutate(ctx, m)
			if err != nil && filled {
				row.SetID(before) // Leave the builder no key that is in no row.
			}
			return value, err
		})
	}
}

// keyed is a generated mutation whose key is a K.
type keyed[K Key] interface {
	Type() string
	ID() (K, bool)
	SetID(K)
}

// fill gives row a key unless it has one. It is apart from the hook because CreateBulk
// nests a call of that for every row, so each byte of its frame counts.
func fill[K Key](ctx context.Context, src sqltype.Source, row keyed[K]) (before K, filled bool, err error) {
	before, exists := row.ID()
	if before != keyOf[K](sqltype.Unset) && before != keyOf[K](0) {
		return before, false, nil
	}
	if !exists { // The mixin's default would have set it.
		return before, false, fmt.Errorf("entid: create %s: %w", row.Type(), errNoMixin)
	}
	id, err := draw(ctx, src)
	if err != nil {
		return before, false, fmt.Errorf("entid: create %s: %w", row.Type(), err)
	}
	row.SetID(keyOf[K](id))
	return before, true, nil
}

func draw(ctx context.Context, src sqltype.Source) (sqltype.ID, error) {
	if src == nil {
		return 0, errNilSource
	}
	id, err := src.Next(ctx)
	if err == nil && id <= 0 {
		err = fmt.Errorf("the source, a %T, gave %d, but a new ID must be positive", src, id)
	}
	return id, err
}
