package sqltype

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"sync"

	"github.com/firnid/firn/internal/base58"
)

type prefixer interface{ IDPrefix() string }

// A prefix writes and reads the text of one type's keys.
type prefix struct {
	text string // with the underscore
	err  error  // why it is not a valid prefix
}

var prefixes sync.Map // from reflect.Type to *prefix

// prefixOf returns nil if T has no prefix.
func prefixOf[T any]() *prefix {
	t := reflect.TypeFor[T]()
	if _, ok := any((*T)(nil)).(prefixer); !ok && t.Kind() != reflect.Pointer {
		return nil
	}
	p, ok := prefixes.Load(t)
	if !ok {
		p, _ = prefixes.LoadOrStore(t, newPrefix(t))
	}
	return p.(*prefix)
}

func newPrefix(t reflect.Type) (p *prefix) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	model, ok := reflect.New(t).Interface().(prefixer)
	if !ok {
		return nil
	}
	defer func() { // The method may be promoted from an embedded pointer, which is nil here.
		if r := recover(); r != nil {
			p = &prefix{"_", fmt.Errorf("sqltype: IDPrefix must return a constant, but on a zero %s it panicked: %v", t, r)}
		}
	}()
	name := model.IDPrefix()
	p = &prefix{text: name + "_"}
	if !regexp.MustCompile(`^[a-z]([a-z0-9_]{0,61}[a-z0-9])?$`).MatchString(name) {
		p.err = fmt.Errorf("sqltype: %s.IDPrefix returns %q: want 1 to 63 of a-z, 0-9 and _, with a letter first and no _ last", t, name)
	}
	return p
}

func (p *prefix) append(b []byte, id ID) []byte {
	b, _ = Base58ID(id).AppendText(append(b, p.text...))
	return b
}

// parse takes only the full width, so that each ID has one text.
func (p *prefix) parse(text []byte) (ID, error) {
	if p.err != nil {
		return 0, p.err
	}
	if len(text) > maxInput {
		return 0, invalid(text, isTooLong)
	}
	text = bytes.TrimSpace(text)
	if start := len(p.text); len(text) == start+base58.Width && string(text[:start]) == p.text {
		if n, ok := base58.Decode((*[base58.Width]byte)(text[start:])); ok {
			return fromInt(int64(n))
		}
	}
	return 0, invalid(text, "is not "+p.form())
}

func (p *prefix) form() string { return fmt.Sprintf("%q and an ID in 11 Base58 characters", p.text) }
