package opaque_test

import (
	"reflect"
	"sync"
	"testing"

	"github.com/firnid/firn/sqltype"
)

type basket struct {
	Owner  *Audit                `json:"owner"`
	Lines  []base                `json:"lines"`
	Pair   [2]sqltype.ID         `json:"-" opaque:"pair,kind=order"`
	ByName map[string]sqltype.ID `json:"-" opaque:"by_name,kind=order"`
	Next   *basket               `json:"next"`
}

func newBasket() basket {
	return basket{&Audit{By: userID{1}, Note: "n"}, []base{{ID: 2}}, [2]sqltype.ID{3, 4}, map[string]sqltype.ID{"a": 5}, &basket{Lines: []base{}}}
}

func TestUnmarshalTellsAbsentFromNullAndEmpty(t *testing.T) {
	for input, change := range map[string]func(*basket){
		`{}`:                                    func(*basket) {},
		`{"owner":{},"by_name":{},"pair":null}`: func(*basket) {},
		`{"owner":null,"lines":null}`:           func(b *basket) { b.Owner, b.Lines = nil, nil },
		`{"by_name":null,"next":null}`:          func(b *basket) { b.ByName, b.Next = nil, nil },
		`{"lines":[],"pair":[<order 6>]}`:       func(b *basket) { b.Lines, b.Pair = []base{}, [2]sqltype.ID{6} },
		`{"owner":{"by":<user 6>}}`:             func(b *basket) { b.Owner.By.ID = 6 },
		`{"owner":{"note":"m"}}`:                func(b *basket) { b.Owner.Note = "m" },
		`{"by_name":{"b":<order 6>}}`:           func(b *basket) { b.ByName["b"] = 6 },
		`{"next":{"owner":{}}}`:                 func(b *basket) { b.Next.Owner = &Audit{} },
	} {
		got, want := newBasket(), newBasket()
		change(&want)
		if err := newCodec(t, key).Unmarshal([]byte(expand(t, input)), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v", input, got, err)
		}
	}
}

// The race detector makes this test's check.
func TestUnmarshalDoesNotWriteToWhatTheInputLeavesOut(t *testing.T) {
	codec, shared := newCodec(t, key), &Audit{Note: "n"}
	var wg sync.WaitGroup
	for range 4 {
		wg.Add(1)
		go func() {
			defer wg.Done()
			got := basket{Owner: shared}
			if err := codec.Unmarshal([]byte(`{"lines":[]}`), &got); err != nil || got.Owner != shared || shared.Note != "n" {
				t.Errorf("got %+v, %v", got, err)
			}
		}()
	}
	wg.Wait()
}

func TestARefusedTypeIsAnErrorOnlyWhereItHasAValue(t *testing.T) {
	type edges struct {
		One  *Model
		Many []Model
	}
	codec := newCodec(t, key)
	got, err := codec.Marshal(edges{Many: []Model{}})
	if want := `{"One":null,"Many":[]}`; string(got) != want || codec.Unmarshal(got, new(edges)) != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if err := codec.Unmarshal([]byte(`{"One":{"ID":1}}`), new(edges)); err == nil {
		t.Error("a plain ID was read")
	}
}

// Each level of related has eight times as many paths as the one inside it.
type related[T any] struct {
	base
	A, B, C, D, E, F, G, H *T `json:",omitempty"`
}

func TestManyRelatedModelsDoNotMakeAHugeProxy(t *testing.T) {
	type four = related[related[related[related[base]]]]
	want := related[related[related[related[related[related[related[related[four]]]]]]]]{base: base{ID: orderID}}
	want.H = new(related[related[related[related[related[related[related[four]]]]]]])
	codec, got := newCodec(t, key), want
	got.H = nil
	data, err := codec.Marshal(want)
	if err != nil || codec.Unmarshal(data, &got) != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestRecursiveStructsRoundTripAtEveryDepth(t *testing.T) {
	codec, want := newCodec(t, key), new(basket)
	for depth := range sqltype.ID(200) {
		want = &basket{Pair: [2]sqltype.ID{depth}, Next: want}
		got := new(basket)
		data, err := codec.Marshal(want)
		if err != nil || codec.Unmarshal(data, got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("at depth %d: got %.200s, %v", depth, data, err)
		}
	}
}

func TestErrorsDoNotAffectLaterCalls(t *testing.T) {
	codec, cycle := newCodec(t, key), []any{nil}
	cycle[0] = cycle
	for range 300 {
		_, cycleErr := codec.Marshal(cycle)
		if _, err := codec.Marshal(base{}); err != nil || cycleErr == nil {
			t.Fatalf("got %v, after %v for a cycle", err, cycleErr)
		}
	}
}

func TestFreeFormJSONIsReadAndNotChanged(t *testing.T) {
	type object map[string]any
	codec, got := newCodec(t, key), struct{ Extra object }{object{"kept": true}}
	want := object{"kept": true, "list": []any{1.5}}
	if err := codec.Unmarshal([]byte(`{"Extra":{"list":[1.5]}}`), &got); err != nil || !reflect.DeepEqual(got.Extra, want) {
		t.Errorf("got %v, %v", got, err)
	}
	if data, err := codec.Marshal(got); string(data) != `{"Extra":{"kept":true,"list":[1.5]}}` || !reflect.DeepEqual(got.Extra, want) {
		t.Errorf("got %s, %v, and the value is now %v", data, err, got)
	}
}

func TestMarshalDoesNotAllocateForEachRow(t *testing.T) {
	codec, rows := newCodec(t, key), make([]Order, 1000)
	if n := testing.AllocsPerRun(10, func() { _, _ = codec.Marshal(map[string]any{"data": rows}) }); n > 100 {
		t.Errorf("1,000 rows take %v allocations", n)
	}
}
