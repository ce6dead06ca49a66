package segment

import (
	"crypto/rand"
	"encoding/binary"

	"github.com/firnid/firn/sqltype"
)

// id returns the ID of a rank.
func (s *shape) id(rank int64) sqltype.ID {
	id := sqltype.ID(s.number(rank))
	if s.randomBits > 0 {
		var noise [8]byte
		_, _ = rand.Read(noise[:]) // It never fails.
		id = s.withNoise(id, noise[:])
	}
	return id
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
		dst[i] = s.withNoise(dst[i], noise[8*(i%batch):])
	}
}

func (s *shape) withNoise(number sqltype.ID, noise []byte) sqltype.ID {
	return number<<s.randomBits | sqltype.ID(binary.LittleEndian.Uint64(noise)>>(64-s.randomBits))
}
