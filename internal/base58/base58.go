// Package base58 writes 64 bits as 11 characters of Bitcoin's alphabet, whose
// order is ASCII's: the text sorts as the numbers do.
package base58

import "math/bits"

// Width is the length of every encoding. Smaller numbers are padded with Zero.
const Width = 11

// Alphabet holds the digits in order. It leaves out 0, O, I and l.
const Alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

// Zero is the encoding of 0.
const Zero = "11111111111"

// Both directions work on one digit and two groups of five, which the
// processor can compute side by side.
const group = 58 * 58 * 58 * 58 * 58

// values maps a character to its digit. Any other byte is so negative that it
// keeps a whole group below zero, so one test covers five characters.
var values = func() (v [256]int64) {
	for c := range v {
		v[c] = -group
	}
	for digit, c := range Alphabet {
		v[c] = int64(digit)
	}
	return v
}()

// Encode writes n to dst.
func Encode(dst *[Width]byte, n uint64) {
	dst[0] = Alphabet[n/(group*group)]
	encodeGroup((*[5]byte)(dst[1:]), n/group%group)
	encodeGroup((*[5]byte)(dst[6:]), n%group)
}

// encodeGroup turns n into a 64-bit fraction of a group, rounded up. Each
// multiplication by 58 then carries out the next digit, with no division.
func encodeGroup(dst *[5]byte, n uint64) {
	fraction := n * (1<<64/group + 1)
	for i := range dst {
		var digit uint64
		digit, fraction = bits.Mul64(fraction, 58)
		dst[i] = Alphabet[digit]
	}
}

// Decode reads src. It fails on a byte outside the alphabet and on a number
// above 64 bits.
func Decode(src *[Width]byte) (n uint64, ok bool) {
	first, high, low := values[src[0]], decodeGroup((*[5]byte)(src[1:])), decodeGroup((*[5]byte)(src[6:]))
	over, n := bits.Mul64(uint64(first), group*group)
	n, carry := bits.Add64(n, uint64(high*group+low), 0)
	return n, high|low >= 0 && over|carry == 0
}

func decodeGroup(src *[5]byte) int64 {
	return values[src[0]]*(58*58*58*58) + values[src[1]]*(58*58*58) + values[src[2]]*(58*58) + values[src[3]]*58 + values[src[4]]
}
