//go:build go1.27

package opaque_test

import (
	"encoding/json"
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

// streamed writes an ID that is not in an exported field.
type streamed struct{ id sqltype.ID }

func (s streamed) MarshalJSONTo(e *jsontext.Encoder) error {
	return e.WriteToken(jsontext.String(s.id.String()))
}

// redacted writes none of its fields.
type redacted struct {
	base
	Password string
}

func (redacted) MarshalJSONTo(e *jsontext.Encoder) error { return e.WriteToken(jsontext.Null) }

// parsed reads a plain ID.
type parsed struct{ id sqltype.ID }

func (p *parsed) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	data, err := d.ReadValue()
	if err != nil {
		return err
	}
	return p.id.UnmarshalJSON(data)
}

func TestStreamingMethodsAreRefused(t *testing.T) {
	if got, _ := json.Marshal(streamed{orderID}); !strings.Contains(string(got), orderID.String()) {
		t.Fatalf("encoding/json did not call MarshalJSONTo: %s", got)
	}
	codec := newCodec(t, key)
	for _, value := range []any{streamed{orderID}, struct{ Next *streamed }{&streamed{orderID}}, []redacted{{Password: "secret"}}} {
		if got, err := codec.Marshal(value); got != nil || err == nil || !strings.Contains(err.Error(), "MarshalJSONTo") {
			t.Errorf("%T gives %s, %v", value, got, err)
		}
	}
	var got parsed
	if err := codec.Unmarshal([]byte(`"42"`), &got); got.id != 0 || err == nil || !strings.Contains(err.Error(), "UnmarshalJSONFrom") {
		t.Errorf("a plain ID gives %d, %v", got.id, err)
	}
}
