package pasted

import (
	"regexp"
	"strconv"
	"strings"
)

var float = regexp.MustCompile(`^(\d+)(?:(?:[.,](\d+))?[eE]\+?(\d\d?)|\.(\d+))$`)

// Expand writes a whole number that has a fraction or an exponent, such as 1.25E+03, as
// an integer. It also returns how many zeros it had to add. Other text gives "".
func Expand(text string) (integer string, zeros int) {
	if text == "" || notDigit(rune(text[0])) || isInteger(text) { // The usual cases, for which the expression is slow.
		return "", 0
	}
	m := float.FindStringSubmatch(text)
	if m == nil {
		return "", 0
	}
	exponent, _ := strconv.Atoi(m[3])
	digits, length := m[1]+m[2]+m[4], len(m[1])+exponent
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
