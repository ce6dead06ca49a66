package sqltype

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"regexp"
	"strconv"
)

const maxDecimal = len("-9223372036854775808")

// floatSyntax matches numbers as programs and spreadsheets print floats.
var floatSyntax = regexp.MustCompile(`^[-+]?\d+([.,]\d+)?[eE][-+]?\d+$|^[-+]?\d*\.\d+$`)

// parseDecimal runs for every ID in every request, so it looks for white space and a
// sign only once the text has proved to be more than digits.
func parseDecimal(text []byte) (ID, error) {
	if id, ok := parseDigits(text); ok {
		return id, nil
	}
	if len(text) > maxInput {
		return 0, invalid(text, isTooLong)
	}
	text = bytes.TrimSpace(text)
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if !negative {
		digits = bytes.TrimPrefix(text, []byte("+"))
	}
	for len(digits) > 1 && digits[0] == '0' {
		digits = digits[1:]
	}
	switch id, ok := parseDigits(digits); {
	case !ok:
		return 0, notDecimal(text)
	case negative:
		return -id, nil
	default:
		return id, nil
	}
}

// parseDigits reads 1 to 19 digits, eight at a time as the bytes of one word.
func parseDigits(text []byte) (id ID, ok bool) {
	const eachByte = 0x0101010101010101
	if len(text) == 0 || len(text) >= maxDecimal {
		return 0, false
	}
	var n uint64 // 19 digits cannot overflow it
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text) ^ '0'*eachByte
		if (w|(w+6*eachByte))&(0xf0*eachByte) != 0 { // some byte is above 9
			return 0, false
		}
		// Neighbours merge: into four numbers below 100, then two below 10,000, then one.
		w = w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
		w = w * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		n = n*1e8 + w*(10000<<32+1)>>32
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	return ID(n), n <= math.MaxInt64
}

// notDecimal says why parseDecimal refused text.
func notDecimal(text []byte) error {
	switch _, err := strconv.ParseInt(string(text), 10, 64); {
	case err == nil:
		return invalid(text, isReserved)
	case len(text) == 0:
		return invalid(text, isEmpty)
	case floatSyntax.MatchString(string(text)):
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
