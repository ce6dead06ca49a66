// Package base58 writes 64 bits as 11 characters of Bitcoin's alphabet, whose
// order is ASCII's: the text sorts as the numbers do.
package base58

import (
	"encoding/binary"
	"math/bits"
)

// Width is the length of every encoding. Smaller numbers are padded with Zero.
const Width = 11

// Alphabet holds the digits in order. It leaves out 0, O, I and l.
const Alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"

// Zero is the encoding of 0.
const Zero = "11111111111"

const (
	pair  = 58 * 58
	group = pair * pair * 58 // five digits
)

// pairs holds the two characters of each number below pair.
var pairs = func() (p [pair]uint16) {
	for n := range p {
		p[n] = uint16(Alphabet[n/58]) | uint16(Alphabet[n%58])<<8
	}
	return p
}()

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

// Encode writes n to dst. Its divisions do not wait for one another.
func Encode(dst *[Width]byte, n uint64) {
	const quad = pair * pair
	high, rest := n/(quad*quad), n/quad
	middle, low := rest-high*quad, n-rest*quad
	dst[0] = Alphabet[high/pair]
	binary.LittleEndian.PutUint16(dst[1:], pairs[high%pair])
	binary.LittleEndian.PutUint64(dst[3:], encodeQuad(uint32(middle))|encodeQuad(uint32(low))<<32)
}

func encodeQuad(n uint32) uint64 { return uint64(pairs[n/pair]) | uint64(pairs[n%pair])<<16 }

// Decode reads src. It fails on a byte outside the alphabet and on a number
// above 64 bits.
func Decode(src *[Width]byte) (n uint64, ok bool) {
	high, low := decodeGroup(src[1:]), decodeGroup(src[6:])
	over, n := bits.Mul64(uint64(values[src[0]]), group*group)
	n, carry := bits.Add64(n, uint64(high*group+low), 0)
	return n, over|carry|uint64(high|low)>>63 == 0
}

func decodeGroup(src []byte) int64 {
	return values[src[0]]*(pair*pair) + values[src[1]]*(pair*58) + values[src[2]]*pair + values[src[3]]*58 + values[src[4]]
}
