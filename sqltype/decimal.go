package sqltype

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"sync"
)

// Decimal text is handled eight digits at a time, as the bytes of a
// little-endian word: the first digit is the lowest byte.
const (
	eachByte   = 0x0101010101010101
	zeros      = '0' * eachByte
	maxDecimal = len("-9223372036854775808")
)

func parseDecimal(text []byte) (ID, error) {
	if id, ok := plainDecimal(text); ok {
		return id, nil
	}
	return parseUnusual(text)
}

// plainDecimal reads text that is nothing but the digits of an ID.
func plainDecimal(text []byte) (ID, bool) {
	if len(text) == 0 || len(text) >= maxDecimal {
		return 0, false
	}
	var n uint64 // 19 digits cannot overflow it
	for ; len(text) >= 8; text = text[8:] {
		w := binary.LittleEndian.Uint64(text) ^ zeros
		if (w|(w+6*eachByte))&(0xf0*eachByte) != 0 { // some byte is above 9
			return 0, false
		}
		n = n*1e8 + joinDigits(w)
	}
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	return ID(n), n <= math.MaxInt64
}

// floatSyntax matches numbers as programs and spreadsheets print floats.
var floatSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?\d+([.,]\d+)?[eE][-+]?\d+$|^[-+]?\d*\.\d+$`)
})

// parseUnusual reads text with a sign or white space, and explains the rest.
func parseUnusual(text []byte) (ID, error) {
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

func appendDecimal(b []byte, id ID) []byte {
	if id < 100 { // strconv has a table for these
		return strconv.AppendInt(b, int64(id), 10)
	}
	if id < 1e8 {
		var word [8]byte
		return append(b, appendLeading(word[:0], splitDigits(uint64(id)))...)
	}
	high, low := uint64(id)/1e8, uint64(id)%1e8
	if high < 1e8 {
		b = appendLeading(b, splitDigits(high))
	} else {
		b = appendLeading(b, splitDigits(high/1e8))
		b = binary.LittleEndian.AppendUint64(b, splitDigits(high%1e8)|zeros)
	}
	return binary.LittleEndian.AppendUint64(b, splitDigits(low)|zeros)
}

// appendLeading appends the digits of w without their leading zeros. It writes
// a whole word, so the caller must own the spare bytes or go on to cover them.
func appendLeading(b []byte, w uint64) []byte {
	spare := bits.TrailingZeros64(w) / 8
	b = binary.LittleEndian.AppendUint64(b, w>>(8*spare&63)|zeros)
	return b[:len(b)-spare]
}

// joinDigits merges neighbours three times: eight digits become four numbers
// below 100, then two below 10,000, then one.
func joinDigits(w uint64) uint64 {
	w = (w * (10<<8 + 1) >> 8) & 0x00ff00ff00ff00ff
	w = (w * (100<<16 + 1) >> 16) & 0x0000ffff0000ffff
	return w * (10000<<32 + 1) >> 32
}

// splitDigits is the inverse of joinDigits, for n below 1e8. Each
// multiplication and shift divides all the parts at once.
func splitDigits(n uint64) uint64 {
	w := n<<32 - n/10000*(10000<<32-1)
	w = w<<16 - (w*(1<<20/100+1)>>20&0x0000007f0000007f)*(100<<16-1)
	return w<<8 - (w*(1<<10/10+1)>>10&0x000f000f000f000f)*(10<<8-1)
}
