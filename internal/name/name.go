// Package name checks the names that users give to namespaces and counters.
package name

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxBytes is the width of the stores' name columns. MySQL can truncate a
// longer key without an error, which would merge two names.
const MaxBytes = 128

// Clean returns s without the white space around it, or an error that calls it
// a kind. Two spellings of one name would issue the same IDs, so a newline from
// a config file must not make a second name, nor may an invisible character.
func Clean(kind, s string) (string, error) {
	clean := strings.TrimSpace(s)
	switch {
	case clean == "":
		return "", fmt.Errorf("%s %.40q is empty", kind, s)
	case len(clean) > MaxBytes:
		return "", fmt.Errorf("%s %.40q… is %d bytes long; the limit is %d", kind, clean, len(clean), MaxBytes)
	case !utf8.ValidString(clean) || strings.ContainsFunc(clean, unprintable):
		return "", fmt.Errorf("%s %q has a character that is not printable", kind, clean)
	}
	return clean, nil
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }
