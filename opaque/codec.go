// Package opaque turns IDs into tokens that are safe to publish. A snowflake ID
// shows when its row was made and how busy the system is; its token shows
// nothing, and cannot be guessed.
//
// A token is one AES block, written as 22 characters of Base58. The block holds
// the ID and 64 bits of the SHA-256 of its kind, such as "order". Those bits
// must come back when the block is decrypted, so a guessed, altered or
// wrong-kind token is refused without a query, bar one chance in 2^64 for each
// key. An ID always has the same token, which is therefore no substitute for
// checking who may see the row.
package opaque

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/firnid/firn/internal/base58"
	"github.com/firnid/firn/sqltype"
)

const (
	tokenLength = 2 * base58.Width // each half of the block is encoded alone
	keyBytes    = 32
)

// A Codec converts between IDs and tokens. Make one with [New] and share it: it
// is safe for concurrent use and never blocks.
type Codec struct {
	keys []cipher.Block // the first one encodes
}

// New returns a Codec that encodes with key and also decodes with oldKeys, so
// that published tokens outlive a rotation. A key is 64 hexadecimal digits, as
// "openssl rand -hex 32" prints them. Empty old keys are ignored, so that an
// environment variable may be left unset. Errors never quote a key.
func New(key string, oldKeys ...string) (*Codec, error) {
	c := new(Codec)
	for i, text := range append([]string{key}, oldKeys...) {
		text = strings.TrimSpace(text)
		if text == "" && i > 0 {
			continue
		}
		secret, err := hex.DecodeString(text)
		aesKey, refusal := aes.NewCipher(secret)
		if err != nil || refusal != nil || len(secret) != keyBytes {
			return nil, fmt.Errorf(`opaque: key %d, of %d characters, is not 64 hexadecimal digits: make one with "openssl rand -hex 32"`, i+1, len(text))
		}
		c.keys = append(c.keys, aesKey)
	}
	return c, nil
}

// Encode returns the token for an ID of the given kind.
func (c *Codec) Encode(kind string, id sqltype.ID) string {
	var token [tokenLength]byte
	c.encode(&token, new(block), newLabel(kind), id)
	return string(token[:])
}

// Decode returns the ID in a token of the given kind, ignoring white space
// around it. Any other text is an error that wraps [sqltype.ErrInvalid].
func (c *Codec) Decode(kind, token string) (sqltype.ID, error) {
	return c.decode(new(block), newLabel(kind), bytes.TrimSpace([]byte(token)))
}

// A label is a kind, with the bits that stand for it in a block.
type label struct {
	kind string
	bits uint64
}

func newLabel(kind string) label {
	sum := sha256.Sum256([]byte(kind))
	return label{kind, binary.BigEndian.Uint64(sum[:])}
}

// A block is the cipher's buffer. It escapes to the heap, so one call of Marshal
// or Unmarshal uses the same block for all of its IDs.
type block [aes.BlockSize]byte

func (c *Codec) encode(token *[tokenLength]byte, b *block, l label, id sqltype.ID) {
	b.join(uint64(id), l.bits)
	c.keys[0].Encrypt(b[:], b[:])
	high, low := b.split()
	base58.Encode((*[base58.Width]byte)(token[:]), high)
	base58.Encode((*[base58.Width]byte)(token[base58.Width:]), low)
}

func (c *Codec) decode(b *block, l label, token []byte) (sqltype.ID, error) {
	if len(token) == tokenLength {
		high, highOK := base58.Decode((*[base58.Width]byte)(token))
		low, lowOK := base58.Decode((*[base58.Width]byte)(token[base58.Width:]))
		for _, key := range c.keys {
			b.join(high, low)
			key.Decrypt(b[:], b[:])
			if id, bits := b.split(); highOK && lowOK && bits == l.bits {
				return sqltype.ID(id), nil
			}
		}
	}
	return 0, fmt.Errorf("%w: %.40q is not a token of kind %q", sqltype.ErrInvalid, string(token), l.kind)
}

func (b *block) join(high, low uint64) {
	binary.BigEndian.PutUint64(b[:], high)
	binary.BigEndian.PutUint64(b[8:], low)
}

func (b *block) split() (high, low uint64) {
	return binary.BigEndian.Uint64(b[:]), binary.BigEndian.Uint64(b[8:])
}
