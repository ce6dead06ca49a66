//go:build go1.27

package sqltype_test

import (
	"encoding/json/v2"
	"reflect"
	"testing"

	"github.com/firnid/firn/sqltype"
)

func TestJSONVersion2HasTheSameStrings(t *testing.T) {
	type document struct {
		ID      sqltype.ID
		Tagged  sqltype.ID `json:",string"`
		Short   sqltype.Base58ID
		Typed   sqltype.Of[author]
		Order   sqltype.Of[order]
		Key     struct{ sqltype.ID }
		Coupons []sqltype.NullID
		Keys    map[sqltype.ID]*sqltype.ID
		Omitted sqltype.NullID `json:",omitzero"`
	}
	value := document{
		sample, 1, sample, 2, sample, struct{ sqltype.ID }{3}, []sqltype.NullID{{}, {Valid: true}},
		map[sqltype.ID]*sqltype.ID{sample: nil}, sqltype.NullID{},
	}
	want := `{"ID":"` + sampleText + `","Tagged":"1","Short":"` + sampleBase58 + `","Typed":"2","Order":"` + sampleOrder + `","Key":"3",` +
		`"Coupons":[null,"0"],"Keys":{"` + sampleText + `":null}}`
	if got, err := json.Marshal(value); string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
	var back document
	if err := json.Unmarshal([]byte(want), &back); err != nil || !reflect.DeepEqual(back, value) {
		t.Errorf("got %+v, %v", back, err)
	}
}

func TestJSONVersion2IsReadExactlyOrRefused(t *testing.T) {
	checkReads(t, func(id *sqltype.ID, data string) error { return json.Unmarshal([]byte(data), id) }, []readCase[string]{
		{sampleText, sample},
		{`1e18`, "JavaScript or a spreadsheet"},
	})
	checkReads(t, func(id *sqltype.Base58ID, data string) error { return json.Unmarshal([]byte(data), id) }, []readCase[string]{
		{`12345678912`, "not a string"},
	})
}
