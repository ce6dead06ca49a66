package firntest_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/sqltype"
)

// recorder keeps the failures that a test would have had.
type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestNoRoundedNumbers(t *testing.T) {
	for body, want := range map[string][]string{
		``: nil,
		"\ufeff {\"id\": \"2139262887754630731\"}\r\n":                 nil,
		`[0, -0, 0.0, 0.1, 1.50, 1E3, 1e300, 5e-324, true, null]`:      nil,
		`[9007199254740991, -9007199254740991, 100000000000000000000]`: nil,
		`{"2139262887754630731": 1}`:                                   nil,
		`2139262887754630731`:                                          {"$ is the number 2139262887754630731,"},
		`{"data": {"list": [{"id": 1}, {"id": 2139262887754630731}]}}`: {"$.data.list[1].id is"},
		`{"b": [9007199254740992], "a": -9007199254740993}`:            {"$.a is", "$.b[0] is"},
		`{"a.b": {"": 18446744073709551615}}`:                          {`$["a.b"][""] is`},
		`[2139262887754630700, 2.1392628877546307e+18]`:                {"$[0] is", "$[1] is"},
		`[0.12345678901234567890123, 1e999, 1e-999]`:                   {"$[0] is", "$[1] is", "$[2] is"},
		"{\"id\": 1}\n{\"id\": 123456789012345678901234567890}\n":      {"$.id is"},
		`{"id": 1`: {"not JSON"},
		`<html>`:   {"not JSON"},
		strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000): {"not JSON"},
	} {
		r := &recorder{TB: t}
		firntest.NoRoundedNumbers(r, body)
		if len(r.failures) != len(want) {
			t.Errorf("%.80s: got %q, want %q", body, r.failures, want)
			continue
		}
		for i, part := range want {
			if !strings.Contains(r.failures[i], part) {
				t.Errorf("%.80s: got %q, want %q", body, r.failures[i], part)
			}
		}
	}
}

func TestAnIDFailsOnlyAsANumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n := random.Int64() >> random.IntN(63)
		body, err := json.Marshal([]any{sqltype.ID(n), n, random.NormFloat64() * 1e6})
		if err != nil {
			t.Fatal(err)
		}
		r := &recorder{TB: t}
		firntest.NoRoundedNumbers(r, body)
		if want := int(min(n>>53, 1)); len(r.failures) != want {
			t.Fatalf("%s: got %q, want %d failures", body, r.failures, want)
		}
	}
}
