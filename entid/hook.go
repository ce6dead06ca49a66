package entid

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"entgo.io/ent"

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
	if v := reflect.ValueOf(src); v.Kind() == reflect.Pointer && v.IsNil() {
		src = nil // What a failed Open returns.
	}
	return func(next ent.Mutator) ent.Mutator {
		return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
			row, ok := m.(keyed[K])
			if !ok || !m.Op().Is(ent.OpCreate) {
				return next.Mutate(ctx, m)
			}
			key, exists := row.ID()
			if key != keyOf[K](sqltype.Unset) && key != keyOf[K](0) {
				return next.Mutate(ctx, m)
			}
			if !exists { // The mixin's default would have set it.
				return nil, fmt.Errorf("entid: create %s: %w", m.Type(), errNoMixin)
			}
			id, err := draw(ctx, src)
			if err != nil {
				return nil, fmt.Errorf("entid: create %s: %w", m.Type(), err)
			}
			row.SetID(keyOf[K](id))
			value, err := next.Mutate(ctx, m)
			if err != nil {
				row.SetID(key) // Leave the builder no key that is in no row.
			}
			return value, err
		})
	}
}

// keyed is a generated mutation whose key is a K.
type keyed[K Key] interface {
	ID() (K, bool)
	SetID(K)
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
