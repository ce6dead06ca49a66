package segment

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/firnid/firn/sqltype"
)

// A shape is what turns a counter's numbers into IDs.
type shape struct {
	stride, remainder int64
	randomBits        int
	digits            int // of a day's count; zero unless the counter is daily
	zone              string
}

const (
	maxStride     = 1 << 20
	maxRandomBits = 48
)

func (s shape) check() error {
	switch {
	case s.stride < 1 || s.stride > maxStride:
		return fmt.Errorf("stride %d is not between 1 and %d", s.stride, maxStride)
	case s.remainder < 0 || s.remainder >= s.stride:
		return fmt.Errorf("remainder %d is not between 0 and %d, one less than the stride", s.remainder, s.stride-1)
	case s.randomBits < 0 || s.randomBits > maxRandomBits:
		return fmt.Errorf("%d random bits are not between 0 and %d", s.randomBits, maxRandomBits)
	case s.digits < 0 || s.digits > maxDigits:
		return fmt.Errorf("%d digits are not between 1 and %d", s.digits, maxDigits)
	case s.digits > 0 && (s.stride > 1 || s.randomBits > 0):
		return errors.New("a daily counter cannot have a remainder or random bits")
	}
	return nil
}

func (s shape) String() string {
	if s.digits > 0 {
		return fmt.Sprintf("daily serials of %d digits in zone %s", s.digits, s.zone)
	}
	return fmt.Sprintf("remainder %d of %d and %d random bits", s.remainder, s.stride, s.randomBits)
}

// perDay is one more than a daily counter's highest count.
func (s shape) perDay() int64 { return int64(math.Pow10(s.digits)) }

// limit is the highest number that leaves room for the random bits or, on a daily
// counter, the last of n's day.
func (s shape) limit(n int64) int64 {
	if s.digits > 0 {
		return n - n%dayScale + s.perDay() - 1
	}
	return math.MaxInt64 >> s.randomBits
}

// room is how many numbers can follow n.
func (s shape) room(n int64) int64 { return max(s.limit(n)-n, 0) }

// exhausted is the error for too little room after n.
func (s shape) exhausted(n int64) error {
	if s.digits > 0 {
		return fmt.Errorf("%w until midnight: day %d has run out of its %d digits", ErrExhausted, n/dayScale, s.digits)
	}
	return fmt.Errorf("%w: it has %d bits", ErrExhausted, 63-s.randomBits)
}

// first is the lowest positive number that has the remainder.
func (s shape) first() int64 {
	if s.remainder == 0 {
		return s.stride
	}
	return s.remainder
}

// rank counts the numbers from 1 to n that have the remainder. A generator works
// in ranks, because they are consecutive whatever the stride. A daily counter's ranks
// are its IDs.
func (s shape) rank(n int64) int64 {
	if s.digits > 0 {
		return n/dayScale*s.perDay() + min(n%dayScale, s.perDay()-1)
	}
	if n < s.first() {
		return 0
	}
	return (n-s.first())/s.stride + 1
}

// number is the inverse of rank.
func (s shape) number(rank int64) int64 { return (rank-1)*s.stride + s.first() }

// id returns the ID of a rank.
func (s *shape) id(rank int64) sqltype.ID {
	var one [1]sqltype.ID
	s.fill(one[:], rank)
	return one[0]
}

// fill puts the IDs of consecutive ranks in dst.
func (s *shape) fill(dst []sqltype.ID, rank int64) {
	id, stride := sqltype.ID(s.number(rank)), sqltype.ID(s.stride)
	for i := range dst {
		dst[i] = id + sqltype.ID(i)*stride
	}
	if s.randomBits == 0 {
		return
	}
	const batch = 64
	var noise [8 * batch]byte
	for i := range dst {
		if i%batch == 0 {
			_, _ = rand.Read(noise[:8*min(batch, len(dst)-i)]) // It never fails.
		}
		dst[i] = dst[i]<<s.randomBits | sqltype.ID(binary.LittleEndian.Uint64(noise[8*(i%batch):])>>(64-s.randomBits))
	}
}
