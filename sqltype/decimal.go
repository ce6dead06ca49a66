package sqltype

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"sync"
)

const maxDecimal = len("-9223372036854775808")

// floatSyntax matches numbers as programs and spreadsheets print floats.
var floatSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?\d+([.,]\d+)?[eE][-+]?\d+$|^[-+]?\d*\.\d+$`)
})

func parseDecimal(text []byte) (ID, error) {
	if len(text) > maxInput {
		return 0, invalid(text, isTooLong)
	}
	text = bytes.TrimSpace(text)
	n, err := strconv.ParseInt(string(text), 10, 64)
	switch {
	case err == nil:
		return fromInt(n)
	case len(text) == 0:
		return 0, invalid(text, isEmpty)
	case floatSyntax().MatchString(string(text)):
		return 0, invalid(text, "has a fraction or an exponent: "+wasRounded)
	case errors.Is(err, strconv.ErrRange):
		return 0, invalid(text, overflows)
	}
	return 0, invalid(text, "is not a decimal integer")
}

// parseColumn also takes the "42.00" of a DECIMAL column that has a scale.
func parseColumn(text []byte) (ID, error) {
	if whole, fraction, ok := bytes.Cut(text, []byte(".")); ok && len(bytes.TrimRight(fraction, "0")) == 0 {
		text = whole
	}
	return parseDecimal(text)
}

func appendDecimal(b []byte, id ID) []byte { return strconv.AppendInt(b, int64(id), 10) }
