package opaque

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/firnid/firn/sqltype"
)

// Marshal is [json.Marshal] with tokens in place of IDs. It does not change v.
// A struct field that holds IDs is tagged with its name in JSON and their kind:
//
//	ID     sqltype.ID   `json:"-" opaque:"id,kind=order"`
//	TagIDs []sqltype.ID `json:"-" opaque:"tag_ids,kind=tag,omitempty"`
//
// The json:"-" is required: code that calls encoding/json directly then leaves
// the ID out, and cannot leak it. The field may be of any ID type in sqltype,
// a struct that only embeds one, or pointers, slices and map values of these.
//
// Any other ID in v is an error. So is a 64-bit integer whose field, type or key
// in a map[string]any has a name like id, UserID, userId or tag_ids. So is a type
// that may hold either and has an encoding method, unless that method is for a
// known format other than JSON and text. The tag opaque:"-" exempts a field,
// which is then written as encoding/json writes it.
func (c *Codec) Marshal(v any) ([]byte, error) {
	e := encoders.Get().(*encoder)
	e.codec, e.depth = c, 0
	proxy, err := e.proxyFor(reflect.ValueOf(v))
	encoders.Put(e)
	if err != nil {
		return nil, fmt.Errorf("opaque: marshal %T: %w", v, err)
	}
	return json.Marshal(proxy)
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// An encoder makes proxies, for one call of Marshal at a time.
type encoder struct {
	codec  *Codec
	block  block
	tokens strings.Builder // many tokens share one allocation
	depth  int
}

// proxyFor returns a value with the same JSON as v, except for its tokens.
func (e *encoder) proxyFor(v reflect.Value) (any, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil, nil
	}
	p := planFor(v.Type(), maxLevels)
	if p.shape == plainShape {
		return v.Interface(), nil
	}
	if e.depth++; e.depth > maxDepth {
		return nil, errTooDeep
	}
	proxy := reflect.New(p.out)
	err := e.fill(proxy.Elem(), v, p, label{})
	e.depth--
	return proxy.Interface(), err
}

// fill turns proxy, which is zero, into the proxy for v.
func (e *encoder) fill(proxy, v reflect.Value, p *plan, l label) error {
	switch p.shape {
	case plainShape:
		proxy.Set(v)
	case idShape:
		return e.fillID(proxy, v, l)
	case pointerShape:
		if !v.IsNil() {
			return e.fill(allocate(proxy), v.Elem(), p.elem, l)
		}
	case listShape:
		return e.fillList(proxy, v, p, l)
	case mapShape:
		return e.fillMap(proxy, v, p, l)
	case objectShape:
		return e.fillObject(proxy, v.Convert(objectType).Interface().(map[string]any))
	case structShape:
		return e.fillStruct(proxy, v, p)
	case dynamicShape:
		inner, err := e.proxyFor(v)
		if inner != nil {
			proxy.Set(reflect.ValueOf(inner))
		}
		return err
	}
	return p.err
}

func (e *encoder) fillID(proxy, v reflect.Value, l label) error {
	id, valid := idFields(v)
	switch {
	case l.kind == "":
		return errNoKind
	case valid.IsValid() && !valid.Bool():
		return nil
	}
	if e.tokens.Cap()-e.tokens.Len() < tokenLength {
		e.tokens.Reset()
		e.tokens.Grow(4096)
	}
	var token [tokenLength]byte
	e.codec.encode(&token, &e.block, l, sqltype.ID(id.Int()))
	e.tokens.Write(token[:])
	allocate(proxy).SetString(e.tokens.String()[e.tokens.Len()-tokenLength:])
	return nil
}

func (e *encoder) fillList(proxy, v reflect.Value, p *plan, l label) error {
	if v.Kind() == reflect.Slice && v.IsNil() {
		return nil
	}
	resize(proxy, v.Len())
	for i := range v.Len() {
		if err := e.fill(proxy.Index(i), v.Index(i), p.elem, l); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) fillMap(proxy, v reflect.Value, p *plan, l label) error {
	if v.IsNil() {
		return nil
	}
	proxy.Set(reflect.MakeMapWithSize(p.out, v.Len()))
	return convertMap(proxy, v, func(dst, src reflect.Value) error { return e.fill(dst, src, p.elem, l) })
}

func (e *encoder) fillObject(proxy reflect.Value, object map[string]any) (err error) {
	items := maps.Clone(object)
	for key, item := range object {
		if isIDName(key) && hasIntegers(reflect.ValueOf(item)) {
			return fmt.Errorf("key %q: %w", key, errInteger)
		}
		if items[key], err = e.proxyFor(reflect.ValueOf(item)); err != nil {
			return err
		}
	}
	proxy.Set(reflect.ValueOf(items))
	return nil
}

func (e *encoder) fillStruct(proxy, v reflect.Value, p *plan) error {
	for i := range p.fields {
		f := &p.fields[i]
		dst, src := proxy.Field(i), v.Field(f.index)
		if (f.omitEmpty || f.omitZero) && f.omits(src) {
			continue
		}
		if f.idName != "" && hasIntegers(src) {
			return fmt.Errorf("%s.%s: %w", p.source, f.idName, errInteger)
		}
		if f.optionalStruct() {
			dst = allocate(dst)
		}
		if err := e.fill(dst, src, f.plan, f.label); err != nil {
			return err
		}
	}
	return nil
}

// allocate returns v or, for a pointer, what it points to, which it makes if need be.
func allocate(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return reflect.Indirect(v)
}

// convertMap adds the keys of src to dst, with the values that convert makes from zero ones.
func convertMap(dst, src reflect.Value, convert func(dst, src reflect.Value) error) error {
	t := src.Type()
	key, from, to := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem(), reflect.New(dst.Type().Elem()).Elem()
	for entries := src.MapRange(); entries.Next(); to.SetZero() {
		key.SetIterKey(entries)
		from.SetIterValue(entries)
		if err := convert(to, from); err != nil {
			return err
		}
		dst.SetMapIndex(key, to)
	}
	return nil
}

// resize makes v a new slice of n zero elements, which is never nil.
func resize(v reflect.Value, n int) {
	v.SetZero()
	v.Grow(max(n, 1)) // unlike MakeSlice, this allocates no header
	v.SetLen(n)
}
