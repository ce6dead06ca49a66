package firntest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// NoRoundedNumbers fails the test with the path of each number in a JSON body
// that JavaScript would round. Every 64-bit integer from 2^53 up counts, since
// it is only by chance that one survives.
//
// The body may be empty or hold several values. Anything else that is not JSON
// also fails the test, which goes on in either case.
func NoRoundedNumbers[Body ~string | ~[]byte](t testing.TB, body Body) {
	t.Helper()
	// A browser ignores a byte order mark.
	dec := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix([]byte(body), []byte("\ufeff"))))
	dec.UseNumber()
	for {
		var v any
		if err := dec.Decode(&v); err != nil {
			if !errors.Is(err, io.EOF) {
				t.Errorf("firntest: the body is not JSON: %v", err)
			}
			return
		}
		checkNumbers(t, []string{"$"}, v)
	}
}

func checkNumbers(t testing.TB, path []string, v any) {
	t.Helper()
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			checkNumbers(t, append(path, pathStep(key)), v[key])
		}
	case []any:
		for i, elem := range v {
			checkNumbers(t, append(path, fmt.Sprintf("[%d]", i)), elem)
		}
	case json.Number:
		if rounded(v) {
			t.Errorf("firntest: %s is the number %.40s, which JavaScript cannot hold exactly: send it as a string", strings.Join(path, ""), v)
		}
	}
}

func pathStep(key string) string {
	if key == "" || strings.ContainsAny(key, ".[] \t\r\n") {
		return fmt.Sprintf("[%q]", key)
	}
	return "." + key
}

func rounded(n json.Number) bool {
	f, err := n.Float64()
	if err != nil {
		return true // out of range
	}
	if size := math.Abs(f); size >= 1<<53 && size <= 1<<64 {
		return true
	}
	return significantDigits(string(n)) != significantDigits(strconv.FormatFloat(f, 'e', -1, 64))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
