package entgql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

// forms returns a query that takes the value as a literal, and one that takes
// it as a variable, each with its variables.
func forms(field, typ, value string) map[string]string {
	return map[string]string{
		fmt.Sprintf("{ v: %s(v: %s) }", field, value):             "{}",
		fmt.Sprintf("query($v: %s) { v: %s(v: $v) }", typ, field): `{"v":` + value + "}",
	}
}

func TestIDsComeBackExactAndAsStrings(t *testing.T) {
	const odd = "9007199254740993" // 2^53 + 1, which no float64 holds
	base58 := `"` + sqltype.ID(9007199254740993).Base58() + `"`
	s := newServer(nil)
	for _, c := range []struct{ field, typ, in, want string }{
		{"id", "ID!", odd, `"` + odd + `"`},
		{"id", "ID!", `"` + odd + `"`, `"` + odd + `"`},
		{"id", "ID!", "9223372036854775807", `"9223372036854775807"`},
		{"id", "ID!", "0", `"0"`},
		{"id", "ID!", "-1", `"-1"`},
		{"id", "ID!", `" 7\r\n"`, `"7"`},
		{"ids", "[ID!]!", `[` + odd + `, "2"]`, `["` + odd + `","2"]`},
		{"optional", "ID", odd, `"` + odd + `"`},
		{"optional", "ID", "null", "null"},
		{"nullable", "NullID", odd, `"` + odd + `"`},
		{"nullable", "NullID", "null", "null"},
		{"member", "MemberID!", odd, `"` + odd + `"`},
		{"base58", "Base58ID!", base58, base58},
	} {
		for query, variables := range forms(c.field, c.typ, c.in) {
			s.expect(t, query, variables, `{"v":`+c.want+"}")
		}
	}
}

func TestInexactIDsAreRefused(t *testing.T) {
	s := newServer(nil)
	for _, c := range []struct{ field, typ, in string }{
		{"id", "ID!", "9007199254740993.0"},
		{"id", "ID!", "9.007199254740993e15"},
		{"id", "ID!", "1.5"},
		{"id", "ID!", "9223372036854775808"},
		{"id", "ID!", `"9223372036854775808"`},
		{"id", "ID!", `"2.13926E+18"`},
		{"id", "ID!", `"abc"`},
		{"id", "ID!", "true"},
		{"ids", "[ID!]!", "[1, 1.5]"},
		{"nullable", "NullID", "9007199254740993.0"},
		{"member", "MemberID!", "9007199254740993.0"},
		{"base58", "Base58ID!", "42"},
		{"base58", "Base58ID!", `"9007199254740993"`},
	} {
		for query, variables := range forms(c.field, c.typ, c.in) {
			got, err := s.post(t, query, variables)
			if err == nil || strings.Contains(err.Error(), "internal system error") { // gqlgen's word for a panic
				t.Errorf("%s with %s = %s, %v; want a refusal", query, variables, got, err)
			}
		}
	}
}
