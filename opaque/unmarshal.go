package opaque

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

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
	d := decoder{codec: c}
	if err := d.decode(data, ptr.Elem()); err != nil {
		return fmt.Errorf("opaque: unmarshal: %w", err)
	}
	return nil
}

// A decoder reads the proxies for one call of Unmarshal.
type decoder struct {
	codec *Codec
	block block
	depth int
}

// decode reads one JSON value into v, which is addressable.
func (d *decoder) decode(data []byte, v reflect.Value) error {
	p := planFor(v.Type(), maxLevels)
	if p.in == p.source {
		return json.Unmarshal(data, v.Addr().Interface())
	}
	if d.depth++; d.depth > maxDepth {
		return errTooDeep
	}
	defer func() { d.depth-- }()
	proxy := reflect.New(p.in)
	prefill(proxy.Elem(), v, p)
	if err := json.Unmarshal(data, proxy.Interface()); err != nil {
		var mismatch *json.UnmarshalTypeError
		if errors.As(err, &mismatch) && p.sourceOf(mismatch.Type) != nil {
			mismatch.Type = p.sourceOf(mismatch.Type)
		}
		return err
	}
	return d.read(proxy.Elem(), v, p, label{})
}

// prefill starts the proxy from v, so that what the input leaves out keeps its
// value. What is nil in the proxy afterwards was nil in v, or null in the input.
func prefill(proxy, v reflect.Value, p *plan) {
	switch {
	case p.in == p.source:
		proxy.Set(v)
	case p.shape == structShape:
		for i := range p.fields {
			prefill(proxy.Field(i), v.Field(p.fields[i].index), p.fields[i].plan)
		}
	case p.shape == pointerShape && !v.IsNil():
		prefill(allocate(proxy), v.Elem(), p.elem)
	case p.shape == listShape && !v.IsZero():
		allocate(proxy)
	case p.shape == mapShape && !v.IsNil():
		proxy.Set(reflect.MakeMap(p.in))
	}
}

// read fills v from its proxy.
func (d *decoder) read(proxy, v reflect.Value, p *plan, l label) error {
	switch {
	case p.in == p.source:
		v.Set(proxy)
		return nil
	case p.shape == idShape:
		return d.readID(proxy.Addr().Interface().(*rawID), v, l)
	case p.shape == structShape:
		return d.readStruct(proxy, v, p)
	case proxy.IsNil():
		if p.in != rawType && v.Kind() != reflect.Array && v.CanSet() {
			v.SetZero()
		}
		return nil
	}
	switch p.shape {
	case pointerShape:
		return d.readPointer(proxy, v, p, l)
	case listShape:
		return d.readList(proxy.Elem(), v, p, l)
	case mapShape:
		return d.readMap(proxy, v, p, l)
	case dynamicShape:
		return d.readDynamic(proxy.Bytes(), v)
	}
	return p.err
}

// A rawID is an ID's proxy. Unlike a json.RawMessage, it does not allocate.
type rawID struct {
	text        [tokenLength + 7]byte // cut short if it is too long for a token
	size        uint8
	given, null bool
}

func (r *rawID) UnmarshalJSON(data []byte) error {
	*r = rawID{given: true, null: string(data) == "null"}
	if !r.null {
		r.size = uint8(copy(r.text[:], bytes.TrimSpace(unquote(data))))
	}
	return nil
}

// unquote returns the text of a JSON string, and any other JSON as it stands.
func unquote(data []byte) []byte {
	if data[0] == '"' && bytes.IndexByte(data, '\\') < 0 {
		return data[1 : len(data)-1]
	}
	if text := ""; json.Unmarshal(data, &text) == nil {
		return []byte(text)
	}
	return data
}

func (d *decoder) readID(raw *rawID, v reflect.Value, l label) (err error) {
	var id sqltype.ID
	switch {
	case !raw.given:
		return nil
	case l.kind == "":
		return errNoKind
	case raw.size > 0:
		if id, err = d.codec.decode(&d.block, l, raw.text[:raw.size]); err != nil {
			return err
		}
	}
	number, valid := idFields(v)
	if valid.IsValid() {
		valid.SetBool(raw.size > 0)
	} else if raw.null {
		return nil
	}
	number.SetInt(int64(id))
	return nil
}

func (d *decoder) readPointer(proxy, v reflect.Value, p *plan, l label) error {
	if !v.IsNil() {
		// Do not write through a pointer that the input left out: it may be shared.
		untouched := reflect.New(p.elem.in)
		if prefill(untouched.Elem(), v.Elem(), p.elem); reflect.DeepEqual(untouched.Interface(), proxy.Interface()) {
			return nil
		}
	} else if !v.CanSet() {
		return fmt.Errorf("cannot set the embedded pointer to unexported %s", v.Type().Elem())
	}
	return d.read(proxy.Elem(), allocate(v), p.elem, l)
}

func (d *decoder) readList(items, v reflect.Value, p *plan, l label) error {
	switch {
	case items.IsNil(): // absent
		return nil
	case v.Kind() == reflect.Slice:
		resize(v, items.Len())
	default:
		v.SetZero()
	}
	for i := range min(items.Len(), v.Len()) {
		if err := d.read(items.Index(i), v.Index(i), p.elem, l); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) readMap(items, v reflect.Value, p *plan, l label) error {
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), items.Len()))
	}
	return convertMap(v, items, func(dst, src reflect.Value) error { return d.read(src, dst, p.elem, l) })
}

func (d *decoder) readStruct(proxy, v reflect.Value, p *plan) error {
	for i := range p.fields {
		f := &p.fields[i]
		if err := d.read(proxy.Field(i), v.Field(f.index), f.plan, f.label); err != nil {
			if f.name != "" {
				err = fmt.Errorf("field %q: %w", f.name, err)
			}
			return err
		}
	}
	return nil
}

func (d *decoder) readDynamic(data []byte, v reflect.Value) error {
	switch {
	case v.Kind() != reflect.Interface:
		return d.decode(data, v)
	case v.Elem().Kind() == reflect.Pointer && !v.Elem().IsNil() && string(data) != "null":
		return d.decode(data, v.Elem().Elem())
	}
	return json.Unmarshal(data, v.Addr().Interface())
}
