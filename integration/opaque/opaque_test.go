package opaque_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/firnid/firn/opaque"
)

// Each of these types has an interface, and so goes through a proxy.
type (
	inner struct {
		Shadowed string
		Promoted int `json:"promoted,omitempty"`
		Any      any `json:"any,omitempty"`
	}
	Period struct {
		Days  int
		Extra any
	}
	ordinary struct {
		inner
		*Period  `json:"period"`
		Shadowed bool
		Dash     int               `json:"-,"` //nolint:staticcheck // a field that is really named "-"
		Quoted   float32           `json:",string"`
		Bytes    []byte            `json:"bytes"`
		List     []inner           `json:"list,omitempty"`
		Pair     [2]*inner         `json:"pair,omitzero"`
		ByNumber map[int8]inner    `json:"by_number,omitzero"`
		Short    Period            `json:"short,omitzero"`
		Maybe    *Period           `json:"maybe,omitzero"`
		Always   Period            `json:"always,omitempty"` //nolint:modernize // the option does nothing for a struct
		Deep     **[]*Period       `json:"deep,omitempty"`
		Names    map[string]string `json:"names"`
	}
)

func (p *Period) IsZero() bool { return p.Days < 1 }

func TestOpaqueFollowsEncodingJSON(t *testing.T) {
	codec, err := opaque.New(strings.Repeat("5a", 32))
	if err != nil {
		t.Fatal(err)
	}
	anything := rapid.SampledFrom([]any{nil, "<b>", 1.5, (*int)(nil), []any{}, inner{Promoted: 1}})
	values := rapid.MakeCustom[ordinary](rapid.MakeConfig{Kinds: map[reflect.Kind]*rapid.Generator[any]{
		reflect.Interface: rapid.Custom(func(t *rapid.T) any { return anything.Draw(t, "any") }),
	}})
	rapid.Check(t, func(t *rapid.T) {
		value := values.Draw(t, "value")
		value.inner = inner{"s", rapid.IntRange(0, 1).Draw(t, "promoted"), anything.Draw(t, "any")}
		want, wantErr := json.Marshal(&value)
		got, err := codec.Marshal(&value)
		if string(got) != string(want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
		}
		var ours, theirs ordinary
		err, wantErr = codec.Unmarshal(want, &ours), json.Unmarshal(want, &theirs)
		if !reflect.DeepEqual(ours, theirs) || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %+v, %v\nwant %+v, %v", ours, err, theirs, wantErr)
		}
	})
}
