package sqltype_test

import (
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

const alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

// randomIDs returns IDs other than Unset, with each length about as likely as another.
func randomIDs() []sqltype.ID {
	r, ids := rand.New(rand.NewPCG(1, 2)), make([]sqltype.ID, 1000)
	for i := range ids {
		ids[i] = max(sqltype.ID(r.Uint64())>>r.IntN(64), sqltype.Unset+1)
	}
	return ids
}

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
func checkEncodings(t *testing.T, id sqltype.ID) {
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

func checkParser(t *testing.T, parse func(string) (sqltype.ID, error), text string, want sqltype.ID, ok bool) {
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

func checkDecimal(t *testing.T, text string) {
	t.Helper()
	want, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	checkParser(t, sqltype.Parse, text, sqltype.ID(want), err == nil)
}

func checkBase58(t *testing.T, text string) {
	t.Helper()
	want, ok := slowBase58(strings.TrimSpace(text))
	checkParser(t, sqltype.ParseBase58, text, want, ok)
}

func TestEncodingsAgreeWithTheStandardLibrary(t *testing.T) {
	for _, id := range append(boundaries(), randomIDs()...) {
		checkEncodings(t, id)
	}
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

func TestBase58SortsAsTheNumbersDo(t *testing.T) {
	ids := slices.DeleteFunc(append(boundaries(), randomIDs()...), func(id sqltype.ID) bool { return id < 0 })
	slices.SortFunc(ids, func(a, b sqltype.ID) int { return strings.Compare(a.Base58(), b.Base58()) })
	if !slices.IsSorted(ids) {
		t.Error("the order of the text is not the order of the numbers")
	}
}
