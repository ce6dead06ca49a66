package entid

import (
	"entgo.io/ent"
	"entgo.io/ent/dialect"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/field"
	"entgo.io/ent/schema/mixin"

	"github.com/firnid/firn/sqltype"
)

// keyName is what Ent calls a schema's key.
const keyName = "id"

// Mixin gives a schema a [sqltype.ID] key for [Hook] to fill. The column is a
// plain BIGINT. On a client without the hook, creates fail and store nothing.
type Mixin struct{ MixinOf[sqltype.ID] }

// MixinOf is [Mixin] for a key of type K, which [HookOf] fills.
type MixinOf[K Key] struct{ mixin.Schema }

var _ ent.Mixin = Mixin{}

// Fields implements [ent.Mixin].
func (MixinOf[K]) Fields() []ent.Field { return []ent.Field{FieldOf[K](keyName)} }

// Field declares a BIGINT field that holds a [sqltype.ID], such as an edge
// field. Field("id") is the key that [Mixin] declares: use it in the mixin's
// place when the key needs a comment, a tag or annotations.
func Field(name string) *FieldBuilder { return FieldOf[sqltype.ID](name) }

// FieldOf is [Field] for a value of type K.
func FieldOf[K Key](name string) *FieldBuilder {
	// Not field.Int64: on MySQL, CreateBulk replaces numeric keys with guesses
	// from LAST_INSERT_ID, and links edges to those.
	f := field.Other(name, keyOf[K](0)).SchemaType(map[string]string{
		dialect.MySQL:    "bigint",
		dialect.Postgres: "bigint",
		dialect.SQLite:   "bigint",
	})
	if name == keyName {
		// Unset cannot be stored, so whatever misses the hook fails.
		f.Immutable().Default(keyOf[K](sqltype.Unset))
	}
	return &FieldBuilder{f.Descriptor()}
}

// A FieldBuilder is an [ent.Field]. Its methods mean what they do on Ent's own
// builders: each changes the field and returns it.
type FieldBuilder struct{ desc *field.Descriptor }

// Optional makes the column nullable, and the field optional on create.
func (b *FieldBuilder) Optional() *FieldBuilder { b.desc.Optional = true; return b }

// Nillable makes the struct field a pointer, which is nil for NULL.
func (b *FieldBuilder) Nillable() *FieldBuilder { b.desc.Nillable = true; return b }

// Unique gives the column a unique index.
func (b *FieldBuilder) Unique() *FieldBuilder { b.desc.Unique = true; return b }

// Immutable keeps updates from changing the field.
func (b *FieldBuilder) Immutable() *FieldBuilder { b.desc.Immutable = true; return b }

// Comment sets the field's comment.
func (b *FieldBuilder) Comment(text string) *FieldBuilder { b.desc.Comment = text; return b }

// StructTag sets the tag of the struct field.
func (b *FieldBuilder) StructTag(tag string) *FieldBuilder { b.desc.Tag = tag; return b }

// StorageKey names the column.
func (b *FieldBuilder) StorageKey(column string) *FieldBuilder { b.desc.StorageKey = column; return b }

// Annotations adds annotations for Ent's extensions.
func (b *FieldBuilder) Annotations(annotations ...schema.Annotation) *FieldBuilder {
	b.desc.Annotations = append(b.desc.Annotations, annotations...)
	return b
}

// Descriptor implements [ent.Field].
func (b *FieldBuilder) Descriptor() *field.Descriptor { return b.desc }
