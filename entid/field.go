package entid

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"entgo.io/ent/dialect"
	"entgo.io/ent/dialect/entsql"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/sqltype"
)

const (
	// keyName is what Ent calls a schema's key.
	keyName = "id"

	// integerTag is the struct tag that tells a plain integer key of Firn's from one
	// that the database fills. It is for firnvet, and for a client without the extension.
	integerTag = "entid"

	// unfilledInteger is to an Integer key what sqltype.Unset is to a Key. No generator
	// issues it, and it is far from the round numbers that a program might store.
	unfilledInteger int64 = -0x4669726e5c2e9d42
)

var errNeverFilled = errors.New("entid: the key was never filled: call client.Use(entid.Hook(ids)), and generate the client with Firn's extension")

// Field declares a BIGINT field that holds a [sqltype.ID], such as an edge
// field. Field("id") is the key that [Mixin] declares: use it in the mixin's
// place when the key needs a comment, a tag or annotations.
//
// The field is a string to entoas and an int64 to entproto, unless its
// annotations give another type.
func Field(name string) *FieldBuilder { return FieldOf[sqltype.ID](name) }

// FieldOf is [Field] for a value of type K.
func FieldOf[K Key](name string) *FieldBuilder {
	keyType := reflect.TypeFor[K]()
	if !isKey(keyType) {
		return &FieldBuilder{desc: &field.Descriptor{Name: name, Err: errNotAKey(keyType)}}
	}
	// Not field.Int64: on MySQL, CreateBulk replaces numeric keys with guesses
	// from LAST_INSERT_ID, which only Firn's extension prevents.
	f := field.Other(name, keyOf[K](0)).SchemaType(map[string]string{
		dialect.MySQL:    "bigint",
		dialect.Postgres: "bigint",
		dialect.SQLite:   "bigint",
	})
	if name == keyName {
		// Unset cannot be stored, so whatever misses the hook fails.
		f.Immutable().Default(keyOf[K](int64(sqltype.Unset)))
	}
	return &FieldBuilder{desc: f.Descriptor(), keyType: keyType}
}

// IntKey is the key that [IntMixinOf] declares. Use it in the mixin's place when
// the key needs a comment, a tag or annotations.
func IntKey[T Integer]() *FieldBuilder {
	var desc *field.Descriptor
	unfilled := keyOf[T](unfilledInteger)
	switch any(unfilled).(type) {
	case int:
		desc = field.Int(keyName).Descriptor()
	case int64:
		desc = field.Int64(keyName).Descriptor()
	case uint64:
		desc = field.Uint64(keyName).Descriptor()
	}
	desc.Immutable, desc.Default = true, unfilled
	desc.Validators = []any{func(key T) error {
		if int64(unfilled) != unfilledInteger {
			return errors.New("entid: an int has only 32 bits on this platform: use entid.IntMixinOf[int64]")
		}
		if key == unfilled || key == 0 {
			return errNeverFilled
		}
		return nil
	}}
	// The database must not fill the key too, as SQLite would an "integer".
	increments := false
	desc.Annotations = []schema.Annotation{entsql.Annotation{Incremental: &increments}}
	desc.SchemaType = map[string]string{dialect.SQLite: "bigint"}
	return &FieldBuilder{desc: desc}
}

// A FieldBuilder is an [entgo.io/ent.Field]. Its methods mean what they do on
// Ent's own builders: each changes the field and returns it.
type FieldBuilder struct {
	desc    *field.Descriptor
	keyType reflect.Type // nil unless the field holds a Key
}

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

// Descriptor implements [entgo.io/ent.Field]. Mixins change a field through the
// result, so every call completes and returns the same descriptor.
func (b *FieldBuilder) Descriptor() *field.Descriptor {
	d, isInteger := b.desc, b.keyType == nil
	if d.Err != nil {
		return d
	}
	addDefaultAnnotations(d, isInteger)
	if _, tagged := reflect.StructTag(d.Tag).Lookup(integerTag); isInteger && !tagged {
		d.Tag = strings.TrimSpace(fmt.Sprintf("%s %s:%q", d.Tag, integerTag, keyName))
	}
	switch {
	case isInteger:
	case strings.Contains(b.keyType.Name(), "["):
		d.Err = fmt.Errorf("entid: Ent cannot generate code for the generic type %s: embed sqltype.ID or sqltype.Of in a struct that is not generic", b.keyType)
	case d.Name == keyName && b.keyType.Kind() == reflect.Struct:
		d.Err = checkScannable(b.keyType, cmp.Or(d.StorageKey, d.Name))
	}
	return d
}

// checkScannable reports whether Ent can read a column into a struct key. IDs,
// OnlyID and Exist take the struct for a row, and look for the column's field.
func checkScannable(keyType reflect.Type, column string) error {
	embedded := keyType.Field(0)
	jsonName, _, _ := strings.Cut(embedded.Tag.Get("json"), ",")
	if name := cmp.Or(embedded.Tag.Get("sql"), jsonName, strings.ToLower(embedded.Name)); name == column || name == strings.ToLower(column) {
		return nil
	}
	return fmt.Errorf("entid: Ent cannot read the column %[1]q into a %[2]s: declare it as type %[3]s struct{ %[4]s `sql:%[1]q` }",
		column, keyType, keyType.Name(), strings.ReplaceAll(embedded.Type.String(), keyType.PkgPath()+".", ""))
}
