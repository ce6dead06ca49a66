package sqltype_test

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

var seeds = []string{
	"", "0", "-1", "+7", " 42\r\n", "2139262887754630731", "9223372036854775808", "-9223372036854775808",
	"9223372036854775807", "-9223372036854775807", "18446744073709551617", "000000000000000000000042", "-", "+", "--1", "-0", "1_000", "4:", "/4",
	"1e18", "2,13926E+18", "1.5", "42.00", "11111111111", "jpXCZedGfVQ", "jpXCZedGfVR", "NQm6nKp8qFD", "0OIl",
}

func fuzzText(f *testing.F, check func(*testing.T, string)) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(strconv.Quote(seed))
	}
	f.Fuzz(check)
}

func FuzzParse(f *testing.F)       { fuzzText(f, checkDecimal) }
func FuzzParseBase58(f *testing.F) { fuzzText(f, checkBase58) }

// FuzzUnmarshalJSON checks that JSON is read as its text would be.
func FuzzUnmarshalJSON(f *testing.F) {
	fuzzText(f, func(t *testing.T, data string) {
		var id, want sqltype.ID
		var short, wantShort sqltype.Base58ID
		err, shortErr := id.UnmarshalJSON([]byte(data)), short.UnmarshalJSON([]byte(data))
		var text string
		if !strings.HasPrefix(data, `"`) || !strings.HasSuffix(data, `"`) || len(data) > 256 || json.Unmarshal([]byte(data), &text) != nil {
			return
		}
		wantErr, wantShortErr := want.UnmarshalParam(text), wantShort.UnmarshalParam(text)
		if id != want || short != wantShort || (err == nil) != (wantErr == nil) || (shortErr == nil) != (wantShortErr == nil) {
			t.Fatalf("%s gives %d, %v and %d, %v", data, id, err, short, shortErr)
		}
	})
}

// FuzzScan checks that a column is never read as a different number.
func FuzzScan(f *testing.F) {
	fuzzText(f, func(t *testing.T, column string) {
		var id sqltype.ID
		if id.Scan(column) != nil {
			return
		}
		whole, fraction, _ := strings.Cut(column, ".")
		if want, err := strconv.ParseInt(strings.TrimSpace(whole), 10, 64); err != nil || id != sqltype.ID(want) || strings.Trim(fraction, "0") != "" {
			t.Fatalf("%q gives %d", column, id)
		}
	})
}

// FuzzBinary checks that damaged MessagePack and BSON give an error and no change.
func FuzzBinary(f *testing.F) {
	for code := range 256 {
		for _, body := range []string{"", "7", "\x017", "\x02\x00\x00\x00", "\x09\x00\x00\x00\x12id\x00\x00"} {
			f.Add(byte(code), []byte(body))
		}
	}
	f.Fuzz(func(t *testing.T, code byte, body []byte) {
		for _, read := range []func(*sqltype.ID) error{
			func(id *sqltype.ID) error { return id.UnmarshalMsgpack(append([]byte{code}, body...)) },
			func(id *sqltype.ID) error { return id.UnmarshalMsgpack(body) },
			func(id *sqltype.ID) error { return id.UnmarshalBSONValue(code, body) },
		} {
			id := sqltype.ID(before)
			if err := read(&id); id == sqltype.Unset || err != nil && (id != before || !errors.Is(err, sqltype.ErrInvalid)) {
				t.Fatalf("%#x %q gives %d, %v", code, body, id, err)
			}
		}
	})
}
