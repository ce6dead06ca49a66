package sqltype_test

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/firnid/firn/sqltype"
)

const alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

// anyID draws every ID but Unset, with each length about as likely as another.
var anyID = rapid.Custom(func(t *rapid.T) sqltype.ID {
	mixed := int64(rapid.Uint64().Draw(t, "bits") * 0x9e3779b97f4a7c15)
	return max(sqltype.ID(mixed>>rapid.IntRange(0, 63).Draw(t, "shift")), sqltype.Unset+1)
})

// boundaries returns the IDs on each side of a change in some digit's place.
func boundaries() []sqltype.ID {
	ids := []sqltype.ID{math.MaxInt64, -math.MaxInt64}
	for _, base := range []sqltype.ID{2, 10, 58} {
		for power := sqltype.ID(1); ; power *= base {
			for digit := sqltype.ID(1); digit < base && digit <= math.MaxInt64/power; digit++ {
				n := digit * power
				ids = append(ids, n-1, n, n+1, -n)
			}
			if power > math.MaxInt64/base {
				break
			}
		}
	}
	return ids
}

// checkEncodings compares both forms of id with strconv and math/big.
func checkEncodings(t rapid.TB, id sqltype.ID) {
	t.Helper()
	decimal := strconv.FormatInt(int64(id), 10)
	if got, _ := id.AppendText([]byte("id=")); string(got) != "id="+decimal || id.String() != decimal {
		t.Fatalf("%s is written as %q and %q", decimal, got, id.String())
	}
	if got, err := sqltype.Parse(decimal); got != id || err != nil {
		t.Fatalf("Parse(%q) = %d, %v", decimal, got, err)
	}
	text := id.Base58()
	if want, ok := slowBase58(text); !ok || want != id || len(text) != 11 {
		t.Fatalf("%d is written as %q, which is %d", id, text, want)
	}
	checkBase58(t, text)
	checkBase58(t, strings.TrimLeft(text, "1"))
}

func slowBase58(text string) (sqltype.ID, bool) {
	n := new(big.Int)
	for _, c := range text {
		digit := strings.IndexRune(alphabet, c)
		if digit < 0 {
			return 0, false
		}
		n.Mul(n, big.NewInt(58)).Add(n, big.NewInt(int64(digit)))
	}
	return sqltype.ID(n.Uint64()), n.IsUint64() && text != "" && len(text) <= 11
}

func checkParser(t rapid.TB, parse func(string) (sqltype.ID, error), text string, want sqltype.ID, ok bool) {
	t.Helper()
	got, err := parse(text)
	if ok && want != sqltype.Unset && len(text) <= 256 {
		if got != want || err != nil {
			t.Fatalf("%q gives %d, %v; want %d", text, got, err, want)
		}
	} else if got != 0 || !errors.Is(err, sqltype.ErrInvalid) || len(err.Error()) > 300 {
		t.Fatalf("%q gives %d, %v; want a short ErrInvalid", text, got, err)
	}
}

func checkDecimal(t rapid.TB, text string) {
	t.Helper()
	want, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	checkParser(t, sqltype.Parse, text, sqltype.ID(want), err == nil)
}

func checkBase58(t rapid.TB, text string) {
	t.Helper()
	want, ok := slowBase58(strings.TrimSpace(text))
	checkParser(t, sqltype.ParseBase58, text, want, ok)
}

func TestEncodingsAgreeWithTheStandardLibrary(t *testing.T) {
	for _, id := range boundaries() {
		checkEncodings(t, id)
	}
	// Every value of every group of four digits.
	for n := range sqltype.ID(10000) {
		checkEncodings(t, n*1_0001_0001_0001+1e18)
	}
	rapid.Check(t, func(t *rapid.T) { checkEncodings(t, anyID.Draw(t, "id")) })
}

func TestParsersCheckEveryByteInEveryPlace(t *testing.T) {
	for _, text := range []string{"2139262887754630731", "9223372036854775807", "99999999", "jpXCZedGfVQ", "5zzzzzzzzzz", "zz"} {
		for i := range text {
			for c := range 256 {
				changed := text[:i] + string([]byte{byte(c)}) + text[i+1:]
				checkDecimal(t, changed)
				checkBase58(t, changed)
			}
		}
	}
}

func TestParsersAgreeWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkDecimal(t, rapid.StringMatching(`\s?[-+]?[0-9]{0,21}[.e]?\s?`).Draw(t, "decimal"))
		checkBase58(t, rapid.StringMatching(`\s?[0-9A-Za-z]{0,12}\s?`).Draw(t, "base58"))
	})
}

func TestBase58SortsAsTheNumbersDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := anyID.Draw(t, "a")&math.MaxInt64, anyID.Draw(t, "b")&math.MaxInt64
		if a < b != (a.Base58() < b.Base58()) {
			t.Fatalf("%d is %s and %d is %s", a, a.Base58(), b, b.Base58())
		}
	})
}

func TestAppendTextTouchesOnlyWhatItReturns(t *testing.T) {
	for _, id := range boundaries() {
		buffer := []byte(strings.Repeat("#", 32))
		text, _ := id.AppendText(buffer[:0])
		if rest := string(buffer[len(text):]); strings.Trim(rest, "#") != "" {
			t.Fatalf("%d left %q", id, buffer)
		}
	}
}

var seeds = []string{
	"", "0", "-1", "+7", " 42\r\n", "2139262887754630731", "9223372036854775808", "-9223372036854775808",
	"1e18", "2,13926E+18", "1.5", "42.00", "11111111111", "jpXCZedGfVQ", "jpXCZedGfVR", "NQm6nKp8qFD", "0OIl",
}

func fuzzText(f *testing.F, check func(rapid.TB, string)) {
	for _, seed := range seeds {
		f.Add(seed)
		f.Add(strconv.Quote(seed))
	}
	f.Fuzz(func(t *testing.T, text string) { check(t, text) })
}

func FuzzParse(f *testing.F)       { fuzzText(f, checkDecimal) }
func FuzzParseBase58(f *testing.F) { fuzzText(f, checkBase58) }
