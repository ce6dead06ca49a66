package opaque

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/firnid/firn/sqltype"
)

// Unmarshal is [json.Unmarshal] with tokens in place of IDs, for the types that
// [Codec.Marshal] takes. As with a plain ID, "" is zero and null changes
// nothing; both clear a NullID. Anything else that is not a token of the field's
// kind, a plain ID included, is an error that wraps [sqltype.ErrInvalid]. After
// an error, v may be partly filled.
func (c *Codec) Unmarshal(data []byte, v any) error {
	ptr := reflect.ValueOf(v)
	if ptr.Kind() != reflect.Pointer || ptr.IsNil() {
		return &json.InvalidUnmarshalError{Type: reflect.TypeOf(v)}
	}
	if err := c.read(bytes.Trim(data, " \t\r\n"), ptr.Elem(), label{}, 0); err != nil {
		return fmt.Errorf("opaque: unmarshal: %w", err)
	}
	return nil
}

// read decodes one JSON value into v, which is addressable.
func (c *Codec) read(data []byte, v reflect.Value, l label, depth int) error {
	p, null := c.plan(v.Type()), string(data) == "null"
	switch kind := v.Kind(); {
	case p.err != nil:
		return p.err
	case depth > maxDepth:
		return errTooDeep
	case p.id:
		return c.readID(data, v, l)
	case p.plain || null:
		return json.Unmarshal(data, v.Addr().Interface())
	case kind == reflect.Pointer:
		return c.read(data, allocate(v), l, depth)
	case kind == reflect.Struct:
		return c.readStruct(data, v, p, depth+1)
	case kind == reflect.Map:
		return c.readMap(data, v, l, depth+1)
	case kind == reflect.Slice || kind == reflect.Array:
		return c.readList(data, v, l, depth+1)
	case v.Elem().Kind() == reflect.Pointer && !v.Elem().IsNil(): // in an interface
		return c.read(data, v.Elem().Elem(), l, depth+1)
	}
	return json.Unmarshal(data, v.Addr().Interface())
}

func (c *Codec) readID(data []byte, v reflect.Value, l label) (err error) {
	if l.kind == "" {
		return errNoKind
	}
	var token string
	if json.Unmarshal(data, &token) != nil {
		return l.refuse(string(data))
	}
	var id sqltype.ID
	present := strings.TrimSpace(token) != ""
	if present {
		if id, err = c.decode(l, token); err != nil {
			return err
		}
	}
	number, valid := idFields(v)
	if valid.IsValid() {
		valid.SetBool(present)
	} else if string(data) == "null" {
		return nil
	}
	number.SetInt(int64(id))
	return nil
}

func (c *Codec) readList(data []byte, v reflect.Value, l label, depth int) error {
	var items []json.RawMessage
	if err := readStandIn(data, reflect.ValueOf(&items), v.Type()); err != nil {
		return err
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	} else {
		v.SetZero()
	}
	for i := range min(len(items), v.Len()) {
		if err := c.read(items[i], v.Index(i), l, depth); err != nil {
			return err
		}
	}
	return nil
}

func (c *Codec) readMap(data []byte, v reflect.Value, l label, depth int) error {
	items := reflect.New(reflect.MapOf(v.Type().Key(), reflect.TypeFor[json.RawMessage]()))
	if err := readStandIn(data, items, v.Type()); err != nil {
		return err
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for key, item := range items.Elem().Seq2() {
		elem := reflect.New(v.Type().Elem()).Elem()
		if err := c.read(item.Bytes(), elem, l, depth); err != nil {
			return err
		}
		v.SetMapIndex(key, elem)
	}
	return nil
}

func (c *Codec) readStruct(data []byte, v reflect.Value, p *plan, depth int) error {
	in := reflect.New(p.in)
	copyPlain(in.Elem(), v, p)
	if err := readStandIn(data, in, v.Type()); err != nil {
		return err
	}
	return c.readFields(in.Elem(), v, p, depth)
}

// copyPlain starts the stand-in from v, so that absent fields keep their values.
func copyPlain(in, v reflect.Value, p *plan) {
	for i, f := range p.fields {
		if src := v.Field(f.index); f.plain {
			in.Field(i).Set(src)
		} else if src = reflect.Indirect(src); f.embedded != nil && src.IsValid() {
			copyPlain(allocate(in.Field(i)), src, f.embedded)
		}
	}
}

// readFields fills the struct v from in, its stand-in.
func (c *Codec) readFields(in, v reflect.Value, p *plan, depth int) (err error) {
	for i, f := range p.fields {
		dst, src := v.Field(f.index), in.Field(i)
		switch {
		case f.plain:
			dst.Set(src)
		case src.Kind() != reflect.Struct && src.IsNil(): // absent
		case f.embedded == nil:
			err = c.read(src.Bytes(), dst, f.label, depth)
		case dst.Kind() == reflect.Pointer && dst.IsNil() && !dst.CanSet():
			err = fmt.Errorf("cannot set the embedded pointer to unexported %s", dst.Type().Elem())
		default:
			err = c.readFields(reflect.Indirect(src), allocate(dst), f.embedded, depth)
		}
		if err != nil && f.name != "" {
			return fmt.Errorf("field %q: %w", f.name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readStandIn decodes data through ptr. Its errors name the caller's type, not
// the stand-in.
func readStandIn(data []byte, ptr reflect.Value, callers reflect.Type) error {
	err := json.Unmarshal(data, ptr.Interface())
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) && mismatch.Type == ptr.Type().Elem() {
		mismatch.Type = callers
	}
	return err
}
