package sqltype_test

import (
	"bytes"
	"database/sql"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

const (
	sample       = 2139262887754630731
	sampleText   = "2139262887754630731"
	sampleBase58 = "5y1m1WcGsCW"
	before       = 7 // what a receiver holds before it reads
)

type writer interface {
	comparable
	driver.Valuer
	encoding.TextMarshaler
	encoding.BinaryMarshaler
	MarshalGQL(io.Writer)
	MarshalMsgpack() ([]byte, error)
	MarshalBSONValue() (byte, []byte, error)
	ValidatorValue() any
}

type reader[T any] interface {
	*T
	sql.Scanner
	json.Unmarshaler
	encoding.TextUnmarshaler
	encoding.BinaryUnmarshaler
	UnmarshalParam(string) error
	UnmarshalGQL(any) error
	UnmarshalMsgpack([]byte) error
	UnmarshalBSONValue(byte, []byte) error
	Bind(string) error
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// checkRoundTrips writes want in every form and reads it back over old.
func checkRoundTrips[T writer, P reader[T]](t *testing.T, want, old T) {
	var gql bytes.Buffer
	want.MarshalGQL(&gql)
	var variable any
	if err := json.Unmarshal(gql.Bytes(), &variable); err != nil || gql.String() != string(must(json.Marshal(want))) {
		t.Fatalf("GraphQL has %s: %v", &gql, err)
	}
	for form, read := range map[string]func(P) error{
		"SQL":     func(p P) error { return p.Scan(must(want.Value())) },
		"JSON":    func(p P) error { return json.Unmarshal(gql.Bytes(), p) },
		"text":    func(p P) error { return p.UnmarshalText(must(want.MarshalText())) },
		"param":   func(p P) error { return p.UnmarshalParam(" " + string(must(want.MarshalText())) + "\r\n") },
		"binary":  func(p P) error { return p.UnmarshalBinary(must(want.MarshalBinary())) },
		"GraphQL": func(p P) error { return p.UnmarshalGQL(variable) },
		"OpenAPI": func(p P) error { return p.Bind(string(must(want.MarshalText()))) },
		"msgpack": func(p P) error { return p.UnmarshalMsgpack(must(want.MarshalMsgpack())) },
		"struct":  func(p P) error { return p.Scan(struct{ driver.Valuer }{want}) },
		"BSON": func(p P) error {
			bsonType, data, err := want.MarshalBSONValue()
			return errors.Join(err, p.UnmarshalBSONValue(bsonType, data))
		},
	} {
		got := old
		if err := read(&got); got != want || err != nil {
			t.Fatalf("%s: %v came back as %v, %v", form, want, got, err)
		}
	}
}

func TestEveryFormRoundTrips(t *testing.T) {
	for _, id := range randomIDs() {
		checkRoundTrips(t, id, before)
		checkRoundTrips(t, sqltype.Base58ID(id), before)
		checkRoundTrips(t, sqltype.Of[author](id), before)
		checkRoundTrips(t, sqltype.Of[order](id), before)
		checkRoundTrips(t, sqltype.NullID{ID: id, Valid: true}, sqltype.NullID{})
		checkRoundTrips(t, sqltype.NullID{}, sqltype.NullID{ID: id, Valid: true})
	}
}

func TestJSONHasOnlyStrings(t *testing.T) {
	type document struct {
		One    sqltype.ID
		Tagged sqltype.ID       `json:",string"`
		Short  sqltype.Base58ID `json:",string"`
		List   []sqltype.ID
		Keys   map[sqltype.ID]*sqltype.ID
		Shorts map[sqltype.Base58ID]sqltype.NullID
	}
	value := document{
		sample, sample, sample, []sqltype.ID{0, -1}, map[sqltype.ID]*sqltype.ID{sample: nil},
		map[sqltype.Base58ID]sqltype.NullID{sample: {Valid: true}},
	}
	want := `{"One":"` + sampleText + `","Tagged":"` + sampleText + `","Short":"` + sampleBase58 + `","List":["0","-1"],` +
		`"Keys":{"` + sampleText + `":null},"Shorts":{"` + sampleBase58 + `":"0"}}`
	if got := must(json.Marshal(value)); string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	var back document
	if err := json.Unmarshal([]byte(want), &back); err != nil || !reflect.DeepEqual(back, value) {
		t.Errorf("got %+v, %v", back, err)
	}
}

// A readCase wants either an ID (an int) or an error that has a cause (a string).
type readCase[In any] struct {
	in   In
	want any
}

func checkReads[T ~int64, In any](t *testing.T, read func(*T, In) error, cases []readCase[In]) {
	t.Helper()
	for _, c := range cases {
		got := T(before)
		err := read(&got, c.in)
		if cause, bad := c.want.(string); bad {
			if got != before || !errors.Is(err, sqltype.ErrInvalid) || !strings.Contains(err.Error(), cause) || len(err.Error()) > 200 {
				t.Errorf("%.50v gives %d, %v; want no change and %q", c.in, got, err, cause)
			}
		} else if got != T(c.want.(int)) || err != nil {
			t.Errorf("%.50v gives %d, %v; want %d", c.in, got, err, c.want)
		}
	}
}

func unmarshal[T any](dst *T, data string) error { return json.Unmarshal([]byte(data), dst) }

func TestJSONIsReadExactlyOrRefused(t *testing.T) {
	checkReads(t, unmarshal[sqltype.ID], []readCase[string]{
		{`1`, 1},
		{`-1`, -1},
		{`""`, 0},
		{`null`, before},
		{`9007199254740993`, 9007199254740993},
		{`"\u0034\u0032\r\n"`, 42},
		{`1e18`, "JavaScript or a spreadsheet"},
		{`1.0`, "fraction"},
		{`"2.13926E+18"`, "JavaScript or a spreadsheet"},
		{`"2,13926E+18"`, "JavaScript or a spreadsheet"},
		{`9223372036854775808`, "does not fit"},
		{`"-9223372036854775808"`, "reserved"},
		{`"` + sampleBase58 + `"`, "not a decimal"},
		{`"null"`, "not a decimal"},
		{`true`, "not a decimal"},
		{`[1]`, "not a decimal"},
		{strings.Repeat("9", 1<<20), "longer than 256"},
	})
}

func TestBase58IDDoesNotGuessAtDecimals(t *testing.T) {
	checkReads(t, unmarshal[sqltype.Base58ID], []readCase[string]{
		{`"` + sampleBase58 + `"`, sample},
		{`"11111111121"`, 58},
		{`"z"`, 57},
		{`""`, 0},
		{`null`, before},
		{`"42"`, "looks decimal"},
		{`"` + sampleText + `"`, "looks decimal"},
		{`42`, "not a string"},
		{`12345678912`, "not a string"},
		{`1234567e123`, "not a string"},
		{`true`, "not a string"},
		{`"lO"`, "except 0, O, I and l"},
		{`"zzzzzzzzzzz"`, "does not fit"},
		{`"1111111111zz"`, "longer than the 11"},
	})
	checkReads(t, (*sqltype.Base58ID).UnmarshalGQL, []readCase[any]{
		{sqltype.Base58ID(3), 3},
		{struct{ sqltype.Base58ID }{3}, 3},
		{nil, before},
		{int64(42), "Base58"},
		{json.Number("11111111112"), "Base58"},
	})
	checkReads(t, (*sqltype.Base58ID).Scan, []readCase[any]{{"11111111112", 11111111112}})
}

// GORM runs a string that is not a number as raw SQL.
func TestStringIsAlwaysDecimal(t *testing.T) {
	for _, got := range []string{sqltype.Base58ID(sample).String(), sqltype.NullID{ID: sample, Valid: true}.String()} {
		if got != sampleText {
			t.Errorf("got %s", got)
		}
	}
}

func TestNumbersAreReadExactlyOrRefused(t *testing.T) {
	numbers := []readCase[any]{
		{int64(sample), sample},
		{-1, -1},
		{sqltype.ID(sample), sample},
		{struct{ sqltype.ID }{sample}, sample},
		{json.Number("9007199254740993"), 9007199254740993},
		{json.Number("1e3"), "exponent"},
		{uint64(math.MaxInt64), math.MaxInt64},
		{uint64(math.MaxInt64 + 1), "does not fit"},
		{int64(math.MinInt64), "reserved"},
		{float64(1<<53 - 1), 1<<53 - 1},
		{float64(1<<53 + 1), "JavaScript or a spreadsheet"},
		{float64(-sample), "JavaScript or a spreadsheet"},
		{float32(1<<24 + 1), "below 2^24"},
		{math.Inf(1), "float"},
		{math.NaN(), "whole number"},
		{1.5, "whole number"},
		{true, "got a bool"},
		{(*sqltype.ID)(nil), "got a *sqltype.ID"},
	}
	checkReads(t, (*sqltype.ID).UnmarshalGQL, append(numbers, readCase[any]{nil, before}))
	checkReads(t, (*sqltype.ID).Scan, append(numbers, []readCase[any]{
		{nil, 0},
		{[]byte(sampleText + ".000"), sample},
		{"-1.0", -1},
		{"1.50", "fraction"},
		{"", "empty"},
	}...))
}

func TestUnsetCannotBeStored(t *testing.T) {
	for _, v := range []driver.Valuer{sqltype.Unset, sqltype.Base58ID(sqltype.Unset), sqltype.NullID{ID: sqltype.Unset, Valid: true}} {
		if _, err := v.Value(); err == nil || !strings.Contains(err.Error(), "entid.Hook") {
			t.Errorf("%T gives %v", v, err)
		}
	}
}

func TestAFailedReadLeavesANullIDAlone(t *testing.T) {
	for _, old := range []sqltype.NullID{{}, {ID: before, Valid: true}} {
		got := old
		if got.Scan(1.5) == nil || got.UnmarshalJSON([]byte(`"x"`)) == nil || got.UnmarshalGQL(true) == nil || got != old {
			t.Errorf("%#v became %#v", old, got)
		}
	}
}

func TestAnAbsentIDIsReadAsItIsPrinted(t *testing.T) {
	for _, text := range []string{sqltype.NullID{}.String(), " NULL\r\n", " "} {
		got := sqltype.NullID{ID: before, Valid: true}
		if err := got.UnmarshalParam(text); err != nil || got != (sqltype.NullID{}) || got.Ptr() != nil {
			t.Errorf("%q gives %#v, %v", text, got, err)
		}
	}
}

func TestOnlyReturnedValuesAreAllocated(t *testing.T) {
	var (
		id       sqltype.ID
		short    sqltype.Base58ID
		key      sqltype.Of[order]
		text     string
		buffer       = make([]byte, 0, 32)
		column   any = []byte(sampleText)
		number   any = int64(sample)
		decimal      = []byte(`"` + sampleText + `"`)
		base58       = []byte(`"` + sampleBase58 + `"`)
		prefixed     = []byte(`"` + sampleOrder + `"`)
		returned     = map[string]float64{"String": 1, "Base58": 1, "MarshalText": 1}
	)
	for name, f := range map[string]func(){
		"Parse":       func() { id, _ = sqltype.Parse(sampleText) },
		"ParseBase58": func() { id, _ = sqltype.ParseBase58(sampleBase58) },
		"UnmarshalJSON": func() {
			_, _, _ = id.UnmarshalJSON(decimal), id.UnmarshalJSON(decimal[1:20]), short.UnmarshalJSON(base58)
		},
		"a prefix": func() {
			_, _, _ = key.UnmarshalJSON(prefixed), must(key.AppendText(buffer)), must(sqltype.ParseOf[order](sampleOrder))
		},
		"Scan":        func() { _, _ = id.Scan(column), id.Scan(number) },
		"AppendText":  func() { _, _ = must(id.AppendText(buffer)), must(short.AppendText(buffer)) },
		"String":      func() { text = id.String() },
		"Base58":      func() { text = id.Base58() },
		"MarshalText": func() { _, _ = id.MarshalText() },
	} {
		if n := testing.AllocsPerRun(100, f); n > returned[name] {
			t.Errorf("%s allocates %v times (%s)", name, n, text)
		}
	}
}
