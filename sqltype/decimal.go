package sqltype

import (
	"bytes"
	"errors"
	"math"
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
	digits, sign := text, ID(1)
	if len(text) > 1 && (text[0] == '-' || text[0] == '+') {
		if digits = text[1:]; text[0] == '-' {
			sign = -1
		}
	}
	// This runs for every ID in every request, and strconv.ParseInt is slower.
	var n uint64
	for _, c := range digits {
		if c-'0' > 9 || n > math.MaxInt64/10 {
			return 0, notDecimal(text)
		}
		n = n*10 + uint64(c-'0')
	}
	if len(text) == 0 || n > math.MaxInt64 {
		return 0, notDecimal(text)
	}
	return sign * ID(n), nil
}

// notDecimal says why parseDecimal refused text.
func notDecimal(text []byte) error {
	switch _, err := strconv.ParseInt(string(text), 10, 64); {
	case err == nil:
		return invalid(text, isReserved)
	case len(text) == 0:
		return invalid(text, isEmpty)
	case floatSyntax().MatchString(string(text)):
		return invalid(text, "has a fraction or an exponent: "+wasRounded)
	case errors.Is(err, strconv.ErrRange):
		return invalid(text, overflows)
	}
	return invalid(text, "is not a decimal integer")
}

// parseColumn also takes the "42.00" of a DECIMAL column that has a scale.
func parseColumn(text []byte) (ID, error) {
	if whole, fraction, ok := bytes.Cut(text, []byte(".")); ok && len(bytes.TrimRight(fraction, "0")) == 0 {
		text = whole
	}
	return parseDecimal(text)
}

func appendDecimal(b []byte, id ID) []byte { return strconv.AppendInt(b, int64(id), 10) }
