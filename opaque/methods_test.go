package opaque_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

type cursor struct{ after sqltype.ID }

func (c cursor) MarshalText() ([]byte, error) { return c.after.MarshalText() }

type optional[T any] struct{ value T }

func (o optional[T]) MarshalJSON() ([]byte, error) { return json.Marshal(o.value) }

type appender struct{ after sqltype.ID }

func (a *appender) AppendText(b []byte) ([]byte, error) { return a.after.AppendText(b) }

type future []base

func (future) MarshalValue() {}

// Account hides a field.
type Account struct {
	base
	Password string
}

func (Account) MarshalText() ([]byte, error) { return []byte("hidden"), nil }

func TestATypeThatEncodesItselfIsRefused(t *testing.T) {
	for _, c := range []struct {
		value  any
		method string
	}{
		{optional[struct{ ID sqltype.ID }]{}, "MarshalJSON"},
		{struct{ Next cursor }{}, "MarshalText"},
		{[]*appender{{orderID}}, "AppendText"},
		{map[string]any{"list": future{}}, "MarshalValue"},
		{struct { // which has no MarshalText, as it embeds two
			Account `json:"account"`
			cursor
		}{}, "MarshalText"},
	} {
		got, err := newCodec(t, key).Marshal(c.value)
		if got != nil || err == nil || !strings.Contains(err.Error(), "encodes itself, with "+c.method) {
			t.Errorf("%T gives %s, %v; want an error that names %s", c.value, got, err, c.method)
		}
	}
}

type cached struct{ base }

func (cached) MarshalBinary() ([]byte, error) { return nil, nil }
func (cached) MarshalYAML() (any, error)      { return nil, nil }
func (cached) Marshal() ([]byte, error)       { return nil, nil }
func (cached) AppendItem(string)              {}

func TestMethodsForOtherFormatsAreAllowed(t *testing.T) {
	got, err := newCodec(t, key).Marshal(cached{base{ID: orderID}})
	if want := `{"id":"` + orderToken + `"}`; string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
