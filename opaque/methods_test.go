package opaque_test

import (
	"encoding/json"
	"log/slog"
	"math/big"
	"net/netip"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/sqltype"
)

type cursor struct{ after sqltype.ID }

func (c cursor) MarshalText() ([]byte, error) { return c.after.MarshalText() }

// These keep the ID one level further down.
type (
	position  struct{ last sqltype.ID }
	bookmark  struct{ at position }
	positions []position
)

func (b bookmark) MarshalText() ([]byte, error)  { return b.at.last.MarshalText() }
func (p positions) MarshalText() ([]byte, error) { return p[0].last.MarshalText() }

type (
	aliased    = sqltype.ID
	aliasedKey struct{ aliased } // reflect cannot set its field
)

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
		{struct{ Next bookmark }{}, "MarshalText"},
		{positions{{orderID}}, "MarshalText"},
		{aliasedKey{orderID}, "AppendText"},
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

func TestTypesThatEncodeThemselvesAndHoldNoIDAreAllowed(t *testing.T) {
	value := []any{time.Now(), big.NewRat(1, 3), netip.IPv6Loopback(), regexp.MustCompile("a"), slog.LevelWarn, json.RawMessage("1")}
	want, _ := json.Marshal(value)
	if got, err := newCodec(t, key).Marshal(value); string(got) != string(want) || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestMethodsForOtherFormatsAreAllowed(t *testing.T) {
	got, err := newCodec(t, key).Marshal(cached{base{ID: orderID}})
	if want := `{"id":"` + orderToken + `"}`; string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
