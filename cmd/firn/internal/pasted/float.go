package pasted

import (
	"strconv"
	"strings"
)

// cutDigits splits text after its leading digits.
func cutDigits(text string) (digits, rest string) {
	n := 0
	for n < len(text) && isDigit(rune(text[n])) {
		n++
	}
	return text[:n], text[n:]
}

// splitFloat reads a number such as 12.5 or 1.25E+03. A decimal comma needs an exponent,
// because 12,5 may be a list. Most words of the input come here, so a regexp is too slow.
func splitFloat(text string) (whole, fraction string, exponent int, ok bool) {
	whole, rest := cutDigits(text)
	if whole == "" || rest == "" {
		return "", "", 0, false
	}
	if point := rest[0]; point == '.' || point == ',' {
		if fraction, rest = cutDigits(rest[1:]); fraction == "" || rest == "" {
			return whole, fraction, 0, fraction != "" && point == '.'
		}
	}
	power := strings.TrimPrefix(rest[1:], "+")
	if rest[0] != 'e' && rest[0] != 'E' || len(power) > 2 || !isInteger(power) {
		return "", "", 0, false
	}
	exponent, _ = strconv.Atoi(power)
	return whole, fraction, exponent, true
}

func isFloat(text string) bool {
	_, _, _, ok := splitFloat(text)
	return ok
}

// Expand writes a whole number that has a fraction or an exponent, such as 1.25E+03, as
// an integer. It also returns how many zeros it had to add. Other text gives "".
func Expand(text string) (integer string, zeros int) {
	whole, fraction, exponent, ok := splitFloat(text)
	if !ok {
		return "", 0
	}
	digits, length := whole+fraction, len(whole)+exponent
	if zeros = length - len(digits); zeros >= 0 {
		return digits + strings.Repeat("0", zeros), zeros
	}
	if strings.Trim(digits[length:], "0") != "" {
		return "", 0
	}
	return digits[:length], 0
}

// wholeDigits counts the digits of an integer or a whole float, and is 0 for other text.
func wholeDigits(text string) int {
	if !isInteger(text) {
		text, _ = Expand(text)
	}
	return len(text)
}
