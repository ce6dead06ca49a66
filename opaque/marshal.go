package opaque

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/firnid/firn/sqltype"
)

// Marshal is [json.Marshal] with tokens in place of IDs. It does not change v.
// A struct field that holds IDs is tagged with its name in JSON and their kind:
//
//	ID     sqltype.ID   `json:"-" opaque:"id,kind=order"`
//	TagIDs []sqltype.ID `json:"-" opaque:"tag_ids,kind=tag,omitempty"`
//
// The json:"-" is required: code that calls encoding/json directly then leaves
// the ID out, and cannot leak it. The field may be an ID, a Base58ID, a NullID,
// a struct that only embeds one, or pointers, slices and map values of these.
//
// Any other ID in v is an error. So is a 64-bit integer field whose name ends in
// ID or IDs, and a type with its own JSON or text methods that may hold either.
// The tag opaque:"-" exempts a field, which is then written as encoding/json
// writes it.
func (c *Codec) Marshal(v any) ([]byte, error) {
	public, err := c.public(reflect.ValueOf(&v).Elem(), label{}, 0)
	if err != nil {
		return nil, fmt.Errorf("opaque: marshal %T: %w", v, err)
	}
	return json.Marshal(public)
}

// public returns a value with the same JSON as v, except for its tokens.
func (c *Codec) public(v reflect.Value, l label, depth int) (any, error) {
	p := c.plan(v.Type())
	switch {
	case p.err != nil:
		return nil, p.err
	case depth > maxDepth:
		return nil, errTooDeep
	case p.plain && v.CanAddr():
		return v.Addr().Interface(), nil // for methods on the pointer
	case p.plain:
		return v.Interface(), nil
	case p.id:
		return c.publicID(v, l)
	case v.Kind() == reflect.Struct:
		out := reflect.New(p.out)
		return out.Interface(), c.publicFields(out.Elem(), v, p, depth+1)
	case v.Kind() != reflect.Array && v.IsNil():
		return nil, nil
	case v.Kind() == reflect.Pointer:
		return c.public(v.Elem(), l, depth)
	case v.Kind() == reflect.Interface:
		return c.public(v.Elem(), l, depth+1)
	case v.Kind() == reflect.Map:
		return c.publicMap(v, l, depth+1)
	}
	return c.publicList(v, l, depth+1)
}

func (c *Codec) publicID(v reflect.Value, l label) (any, error) {
	id, valid := idFields(v)
	switch {
	case l.kind == "":
		return nil, errNoKind
	case valid.IsValid() && !valid.Bool():
		return nil, nil
	}
	return c.encode(l, sqltype.ID(id.Int())), nil
}

func (c *Codec) publicList(v reflect.Value, l label, depth int) (_ []any, err error) {
	out := make([]any, v.Len())
	for i := range out {
		if out[i], err = c.public(v.Index(i), l, depth); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (c *Codec) publicMap(v reflect.Value, l label, depth int) (any, error) {
	out := reflect.MakeMapWithSize(reflect.MapOf(v.Type().Key(), reflect.TypeFor[any]()), v.Len())
	for key, elem := range v.Seq2() {
		public, err := c.public(elem, l, depth)
		if err != nil {
			return nil, err
		}
		out.SetMapIndex(key, reflect.ValueOf(&public).Elem())
	}
	return out.Interface(), nil
}

// publicFields fills out, the stand-in for the struct v.
func (c *Codec) publicFields(out, v reflect.Value, p *plan, depth int) error {
	for i, f := range p.fields {
		dst, src := out.Field(i), v.Field(f.index)
		switch {
		case f.plain:
			dst.Set(src)
		case f.embedded != nil:
			if src = reflect.Indirect(src); !src.IsValid() {
				continue
			}
			if err := c.publicFields(allocate(dst), src, f.embedded, depth); err != nil {
				return err
			}
		case !f.omits(src):
			public, err := c.public(src, f.label, depth)
			if err != nil {
				return err
			}
			if public == nil {
				public = (*struct{})(nil) // a null that omitempty keeps
			}
			dst.Set(reflect.ValueOf(public))
		}
	}
	return nil
}

// omits applies omitempty and omitzero, which encoding/json can apply only to
// the placeholder.
func (f field) omits(v reflect.Value) bool {
	switch kind := v.Kind(); {
	case f.omitEmpty && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.Array):
		return v.Len() == 0 || f.omitZero && isZero(v)
	case f.omitEmpty && kind != reflect.Struct && v.IsZero():
		return true
	}
	return f.omitZero && isZero(v)
}

func isZero(v reflect.Value) bool {
	if kind := v.Kind(); kind == reflect.Interface || kind == reflect.Pointer && v.IsNil() {
		return v.IsNil()
	}
	addressable := reflect.New(pointee(v.Type()))
	addressable.Elem().Set(reflect.Indirect(v))
	if z, ok := addressable.Interface().(interface{ IsZero() bool }); ok {
		return z.IsZero()
	}
	return v.IsZero()
}

// allocate returns v or, for a pointer, what it points to, which it makes if need be.
func allocate(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}
