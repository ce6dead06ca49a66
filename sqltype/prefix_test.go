package sqltype_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

const sampleOrder = "ord_" + sampleBase58

type order struct{ ID sqltype.Of[order] }

func (order) IDPrefix() string { return "ord" }

type line struct{}

func (*line) IDPrefix() string { return "ord_line2" }

type Order struct {
	ID sqltype.Of[Order] `json:"id"`
}

func (Order) IDPrefix() string { return "ord" }

func ExampleOf_prefix() {
	order := Order{ID: 2139262887754630731}
	data, _ := json.Marshal(order)
	fmt.Println(string(data), "/orders/"+order.ID.Text())

	id, err := sqltype.ParseOf[Order]("usr_5y1m1WcGsCW")
	fmt.Println(id, err)
	// Output:
	// {"id":"ord_5y1m1WcGsCW"} /orders/ord_5y1m1WcGsCW
	// 0 invalid ID: "usr_5y1m1WcGsCW" is not "ord_" and an ID in 11 Base58 characters
}

func TestAPrefixIsInEveryPublicForm(t *testing.T) {
	type key struct{ sqltype.Of[order] }
	type document struct {
		One    sqltype.Of[order]
		Tagged sqltype.Of[order] `json:",string"`
		Key    key
		Keys   map[sqltype.Of[order]]*sqltype.Of[line]
		Others []sqltype.Of[*order]
	}
	const want = `{"One":"@","Tagged":"@","Key":"@","Keys":{"@":"ord_line2_11111111112"},"Others":["@"]}`
	var d document
	if err := unmarshal(&d, strings.ReplaceAll(want, "@", sampleOrder)); err != nil || d.One != sample || *d.Keys[sample] != 1 {
		t.Fatalf("got %v, %v", d, err)
	}
	var out strings.Builder
	out.Write(must(json.Marshal(d)))
	d.One.MarshalGQL(&out)
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "id", d.One)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "id", d.One)
	got := strings.ReplaceAll(out.String(), sampleOrder, "@")
	if !strings.HasPrefix(got, want+`"@"`) || !strings.Contains(got, "id=@\n") || !strings.Contains(got, `"id":"@"`) {
		t.Error(got)
	}
}

// GORM runs a string that is not a number as SQL, and entgql passes MessagePack to SQL.
func TestAPrefixNeverReachesSQL(t *testing.T) {
	id := sqltype.Of[order](sample)
	if id.String() != sampleText || fmt.Sprint(&id) != sampleText || must(id.Value()) != int64(sample) || string(must(id.MarshalMsgpack())[1:]) != sampleText {
		t.Errorf("got %s", id)
	}
}

func TestAKeyWithoutAPrefixIsDecimal(t *testing.T) {
	if id, err := sqltype.ParseOf[author](sampleText); err != nil || id.Text() != sampleText || sqltype.Of[*author](id).Text() != sampleText {
		t.Errorf("got %s, %v", id.Text(), err)
	}
	checkReads(t, unmarshal[sqltype.Of[author]], []readCase[string]{{`"` + sampleOrder + `"`, "not a decimal"}})
}

func TestAPrefixedKeyRefusesEveryOtherForm(t *testing.T) {
	const names = `"ord_"`
	var texts, documents []readCase[string]
	for _, text := range []string{
		"usr_" + sampleBase58, "ORD_" + sampleBase58, "ord_line2_" + sampleBase58, "_" + sampleBase58, "ord-" + sampleBase58, sampleBase58,
		sampleText, "42", "ord_42", "ord_" + sampleText, "ord_", "ord_ 5y1m1WcGsC", "ord_5y1m1WcGsC0", "ord_zzzzzzzzzzz", sampleOrder + " OR 1=1",
	} {
		texts, documents = append(texts, readCase[string]{text, names}), append(documents, readCase[string]{`"` + text + `"`, names})
	}
	texts = append(texts, []readCase[string]{{" ", 0}, {"\t" + sampleOrder + "\r\n", sample}, {"ord_" + sqltype.Unset.Base58(), "reserved"}, {strings.Repeat("o", 1<<20), "longer"}}...)
	checkReads(t, (*sqltype.Of[order]).UnmarshalParam, texts)
	checkReads(t, (*sqltype.Of[order]).Bind, texts)
	checkReads(t, unmarshal[sqltype.Of[order]], append(documents, []readCase[string]{
		{sampleText, names}, {"true", names}, {"null", before}, {`""`, 0}, {`"ord\u005f` + sampleBase58 + `"`, sample},
	}...))
	checkReads(t, (*sqltype.Of[order]).UnmarshalGQL, []readCase[any]{
		{sampleOrder, sample},
		{nil, before},
		{sqltype.Of[order](3), 3},
		{struct{ sqltype.Of[order] }{3}, 3},
		{(*sqltype.Of[order])(nil), "got a *sqltype.Of"},
		{int64(3), names},
		{json.Number("3"), names},
	})
}

type (
	empty    struct{}
	upper    struct{}
	trailing struct{}
	quoting  struct{}
	long     struct{}
	view     struct{ *order }
)

func (empty) IDPrefix() string    { return "" }
func (upper) IDPrefix() string    { return "Ord" }
func (trailing) IDPrefix() string { return "ord_" }
func (quoting) IDPrefix() string  { return `o"d` }
func (long) IDPrefix() string     { return strings.Repeat("o", 64) }

func TestABadPrefixIsAnErrorThatNamesItsType(t *testing.T) {
	checkBadPrefix[empty](t)
	checkBadPrefix[upper](t)
	checkBadPrefix[trailing](t)
	checkBadPrefix[quoting](t)
	checkBadPrefix[long](t)
	checkBadPrefix[view](t)
}

func checkBadPrefix[T any](t *testing.T) {
	id := sqltype.Of[T](before)
	_, written := json.Marshal(id)
	_, parsed := sqltype.ParseOf[T](id.Text())
	for _, err := range []error{written, parsed, id.UnmarshalParam(id.Text()), id.UnmarshalGQL(1), unmarshal(&id, "1")} {
		// It is the program's fault, so it is not the error that a client is shown.
		if text := fmt.Sprint(err); id != before || errors.Is(err, sqltype.ErrInvalid) || !strings.Contains(text, "IDPrefix") || !strings.Contains(text, fmt.Sprintf("%T", *new(T))) {
			t.Errorf("%T gives %d, %v", id, id, err)
		}
	}
	var gql strings.Builder
	if id.MarshalGQL(&gql); !json.Valid([]byte(gql.String())) {
		t.Errorf("%T writes %s", id, &gql)
	}
}

func checkPrefixed(t *testing.T, text string) {
	t.Helper()
	digits, found := strings.CutPrefix(strings.TrimSpace(text), "ord_")
	want, ok := slowBase58(digits)
	checkParser(t, func(s string) (sqltype.ID, error) {
		id, err := sqltype.ParseOf[order](s)
		if err == nil && id.Text() != strings.TrimSpace(s) {
			t.Fatalf("%q is written as %q", s, id.Text())
		}
		return id.ID(), err
	}, text, want, found && ok && len(digits) == 11)
}

func TestThePrefixedParserChecksEveryByteInEveryPlace(t *testing.T) {
	for i := range sampleOrder {
		for c := range 256 {
			checkPrefixed(t, sampleOrder[:i]+string([]byte{byte(c)})+sampleOrder[i+1:])
			checkPrefixed(t, sampleOrder[:i]+string([]byte{byte(c)})+sampleOrder[i:])
		}
	}
}

func FuzzParseOf(f *testing.F) {
	fuzzText(f, func(t *testing.T, text string) {
		checkPrefixed(t, text)
		checkPrefixed(t, "ord_"+text)
	})
}
