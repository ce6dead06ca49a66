package entid

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/mixin"

	"github.com/firnid/firn/sqltype"
)

// Mixin gives a schema a [sqltype.ID] key for [Hook] to fill. The column is a
// plain BIGINT. On a client without the hook, creates fail and store nothing.
type Mixin struct{ MixinOf[sqltype.ID] }

// MixinOf is [Mixin] for a key of type K, which [HookOf] fills.
type MixinOf[K Key] struct{ mixin.Schema }

// Fields implements [ent.Mixin].
func (MixinOf[K]) Fields() []ent.Field { return []ent.Field{FieldOf[K](keyName)} }

// IntMixin gives a schema an int key for [Hook] to fill. That is the type of
// Ent's own keys, so edge fields, extensions and existing code stay as they are.
//
// Creates fail and store nothing on a client without the hook, or one that was
// generated without Firn's extension. See also [WithLargeNumbers].
type IntMixin struct{ IntMixinOf[int] }

// IntMixinOf is [IntMixin] for a key of type T. [Hook] fills it too.
type IntMixinOf[T Integer] struct{ mixin.Schema }

// Fields implements [ent.Mixin].
func (IntMixinOf[T]) Fields() []ent.Field { return []ent.Field{IntKey[T]()} }

var _, _ ent.Mixin = Mixin{}, IntMixin{}
