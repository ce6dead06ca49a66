package opaque_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/sqltype"
)

type userID struct{ sqltype.ID }

type base struct {
	ID      sqltype.ID `json:"-" opaque:"id,kind=order"`
	Created time.Time  `json:"created,omitzero"`
}

type Audit struct {
	By   userID `json:"-" opaque:"by,kind=user"`
	Note string `json:"note"`
}

type order struct {
	base
	*Audit
	Coupon sqltype.NullID           `json:"-" opaque:"coupon,kind=coupon"`
	Parent *sqltype.Of[order]       `json:"-" opaque:"parent,kind=order,omitempty"`
	Tags   []sqltype.Base58ID       `json:"-" opaque:"tags,kind=tag,omitzero"`
	Roles  map[string][2]sqltype.ID `json:"-" opaque:"roles,kind=user,omitempty"`
	Trace  sqltype.ID               `json:"trace,omitempty" opaque:"-"`
	Cents  int64                    `json:"cents,string"`
	Parts  []*order                 `json:"parts,omitempty"`
	Secret sqltype.ID               `json:"-"`
}

func pointer[T any](v T) *T { return &v }

// expand replaces each <kind id> in text with its token.
func expand(t *testing.T, text string) string {
	codec := newCodec(t, key)
	return regexp.MustCompile(`<\w+ \d+>`).ReplaceAllStringFunc(text, func(match string) string {
		kind, digits, _ := strings.Cut(match[1:len(match)-1], " ")
		id, _ := sqltype.Parse(digits)
		return `"` + codec.Encode(kind, id) + `"`
	})
}

func TestEveryFormOfIDBecomesAToken(t *testing.T) {
	codec := newCodec(t, key)
	full := order{
		base: base{ID: 1}, Audit: &Audit{By: userID{2}, Note: "n"},
		Coupon: sqltype.NullID{ID: 3, Valid: true}, Parent: pointer(sqltype.Of[order](4)), Tags: []sqltype.Base58ID{5},
		Roles: map[string][2]sqltype.ID{"r": {6, 7}}, Trace: 8, Cents: 9, Parts: []*order{{base: base{ID: 10}}, nil},
	}
	want := expand(t, `{"id":<order 1>,"by":<user 2>,"note":"n","coupon":<coupon 3>,"parent":<order 4>,"tags":[<tag 5>],`+
		`"roles":{"r":[<user 6>,<user 7>]},"trace":"8","cents":"9","parts":[{"id":<order 10>,"coupon":null,"cents":"0"},null]}`)

	got, err := codec.Marshal(map[string]any{"data": full})
	if string(got) != `{"data":`+want+`}` || err != nil {
		t.Fatalf("got %s, %v\nwant %s", got, err, want)
	}
	var back order
	if err := codec.Unmarshal(got, &struct{ Data any }{&back}); err != nil || !reflect.DeepEqual(back, full) {
		t.Errorf("got %+v, %v", back, err)
	}
}

func TestACodecIsSharedWithoutChangingValues(t *testing.T) {
	codec, value := newCodec(t, key), &order{base: base{ID: orderID}, Parts: []*order{{}}}
	var wg sync.WaitGroup
	for range 8 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			if got, err := codec.Marshal(value); !strings.HasPrefix(string(got), `{"id":"`+orderToken) || err != nil {
				t.Errorf("got %s, %v", got, err)
			}
		}()
	}
	wg.Wait()
}

func TestUnmarshalKeepsWhatTheInputLeavesOut(t *testing.T) {
	coupon := sqltype.NullID{ID: 3, Valid: true}
	got := order{base: base{ID: 1}, Audit: &Audit{By: userID{2}, Note: "n"}, Coupon: coupon, Parent: pointer(sqltype.Of[order](4)), Cents: 9, Secret: 5}
	want := order{base: base{ID: 1}, Audit: &Audit{Note: "n"}, Cents: 9, Secret: 5}
	err := newCodec(t, key).Unmarshal([]byte(` {"id": null, "BY": "", "coupon": null, "parent": null, "Secret": 6}`+"\r\n"), &got)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestUnmarshalRefusesAllButTheRightToken(t *testing.T) {
	for input, want := range map[string]string{
		`{"id":"2139262887754630731"}`:        `field "id"`,
		`{"ID":2139262887754630731}`:          `field "id"`,
		`{"id":"` + orderToken + `       x"}`: `field "id"`,
		`{"id":true}`:                         `"true" is not a token`,
		`{"by":<order 1>}`:                    `kind "user"`,
		`{"tags":[<tag 1>,"1"]}`:              `field "tags"`,
		`{"parts":[{"id":<coupon 1>}]}`:       `kind "order"`,
	} {
		err := newCodec(t, key).Unmarshal([]byte(expand(t, input)), new(order))
		if !errors.Is(err, sqltype.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", input, err, want)
		}
	}
}

func TestUnmarshalExplainsMalformedInput(t *testing.T) {
	for input, want := range map[string]string{
		``:            "unexpected end",
		`{"id":`:      "unexpected end",
		`[]`:          "type opaque_test.order",
		`{"tags":{}}`: "type []sqltype.Base58ID",
		strings.Repeat(`{"parts":[`, 2000) + strings.Repeat(`]}`, 2000): "levels deep",
	} {
		if err := newCodec(t, key).Unmarshal([]byte(input), new(order)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s gives %v, want %s", input, err, want)
		}
	}
	for _, target := range []any{nil, order{}, (*order)(nil), new(struct{ *base })} {
		if err := newCodec(t, key).Unmarshal([]byte(`{"id":""}`), target); err == nil {
			t.Errorf("no error for %#v", target)
		}
	}
}

type Loop struct {
	*Loop
	base
}

type (
	Model       struct{ ID uint } // as GORM's
	redefinedID sqltype.ID
)

func TestIntegersThatAreNotSecretPass(t *testing.T) {
	got, err := newCodec(t, key).Marshal(struct {
		Model    `opaque:"-"`
		ColourID int16
		Paid     int64
		Extra    map[string]any
	}{Extra: map[string]any{"id": "a", "grid": 1, "next_id": nil}})
	if want := `{"ID":0,"ColourID":0,"Paid":0,"Extra":{"grid":1,"id":"a","next_id":null}}`; string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestSpacesInATagChangeNothing(t *testing.T) {
	got, err := newCodec(t, key).Marshal(struct {
		ID     sqltype.ID `json:"-" opaque:" id,kind=order "`
		UserID sqltype.ID `json:"-" opaque:"user_id, kind = user"`
		Parent sqltype.ID `json:"-" opaque:"parent, kind=order, omitempty"`
	}{ID: 1, UserID: 2})
	if want := expand(t, `{"id":<order 1>,"user_id":<user 2>}`); string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestAnIDThatWouldLeakIsAnError(t *testing.T) {
	cycle := &order{}
	cycle.Parts = []*order{cycle}
	for _, c := range []struct {
		value any
		want  string
	}{
		{orderID, "would be public"},
		{[]sqltype.Of[order]{1}, "would be public"},
		{[]userID{{orderID}}, "would be public"},
		{map[string]any{"id": &sqltype.NullID{}}, "would be public"},
		{map[sqltype.ID]string{}, "keys"},
		{map[cursor]string{{orderID}: ""}, "keys"},
		{struct{ Owner *sqltype.ID }{}, ".Owner: an ID would be public"},
		{[]struct{ Model }{{}}, "Model.ID: an integer"},
		{struct{ UserID *redefinedID }{}, ".UserID: an integer"},
		{struct{ TagIDs []int64 }{}, ".TagIDs: an integer"},
		{struct{ UserId uint64 }{}, ".UserId: an integer"}, //nolint:revive // as protobuf names it
		{struct{ ParentID sql.NullInt64 }{}, ".ParentID: an integer"},
		{struct{ Owner redefinedID }{}, ".Owner: an integer"},
		{[]any{redefinedID(1)}, "redefinedID: an integer"},
		{map[redefinedID]string{}, "keys"},
		{[]map[string]any{{"user_id": int64(orderID)}}, `key "user_id": an integer`}, // as GORM reads a row
		{map[string]any{"ids": []any{"x", int64(orderID)}}, `key "ids": an integer`},
		{struct{ UserID any }{int64(orderID)}, "UserID: an integer"},
		{struct {
			Owner int64 `json:"owner_id"`
		}{}, ".Owner: an integer"},
		{struct {
			ID sqltype.ID `json:"id" opaque:"id,kind=order"`
		}{}, `add the tag json:"-"`},
		{struct {
			ID int64 `json:"-" opaque:"id,kind=order"`
		}{}, "holds only IDs"},
		{struct {
			ID sqltype.ID `json:"-" opaque:"order"`
		}{}, "not of the form"},
		{struct {
			ID sqltype.ID `json:"-" opaque:"id,order"`
		}{}, "unknown option"},
		{Loop{}, "embeds itself"},
		{cycle, "contains itself"},
	} {
		if got, err := newCodec(t, key).Marshal(c.value); got != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%T gives %s, %v; want %s", c.value, got, err, c.want)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	codec := newCodec(f, key)
	f.Add(`{"id":"` + orderToken + `","by":"","tags":[""],"roles":{"r":[null]},"parts":[null,{"cents":"1"}]}`)
	f.Fuzz(func(t *testing.T, input string) {
		var got order
		if codec.Unmarshal([]byte(input), &got) == nil && (!json.Valid([]byte(input)) || got.ID != 0 && got.ID != orderID) {
			t.Fatalf("%q gives %+v", input, got)
		}
	})
}
