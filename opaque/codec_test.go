package opaque_test

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/firnid/firn/opaque"
	"github.com/firnid/firn/sqltype"
)

const (
	key      = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"
	otherKey = "f0e1d2c3b4a5968778695a4b3c2d1e0f00112233445566778899aabbccddeeff"

	// The order 2139262887754630731 under key, computed with OpenSSL.
	orderID    sqltype.ID = 2139262887754630731
	orderToken            = "gTTCpkmQUDk4qVH95UjRD3"
)

func newCodec(tb testing.TB, key string, oldKeys ...string) *opaque.Codec {
	tb.Helper()
	codec, err := opaque.New(key, oldKeys...)
	if err != nil {
		tb.Fatal(err)
	}
	return codec
}

func refuses(t *testing.T, codec *opaque.Codec, kind, token string) {
	t.Helper()
	if id, err := codec.Decode(kind, token); id != 0 || !errors.Is(err, sqltype.ErrInvalid) || len(err.Error()) > 500 {
		t.Fatalf("Decode(%q, %q) = %d, %v; want a short ErrInvalid", kind, token, id, err)
	}
}

func TestPublishedTokensKeepTheirMeaning(t *testing.T) {
	codec := newCodec(t, " "+strings.ToUpper(key)+"\r\n")
	if got := codec.Encode("order", orderID); got != orderToken {
		t.Errorf("got %s, want %s", got, orderToken)
	}
	if got, err := codec.Decode("order", " "+orderToken+"\r\n"); got != orderID || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestATokenDecodesOnlyAsItsKindAndWithItsKey(t *testing.T) {
	old, unrelated, rotated := newCodec(t, key), newCodec(t, otherKey), newCodec(t, otherKey, "", key)
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		id, kind := sqltype.ID(r.Uint64())>>r.IntN(64), strings.Repeat(string(r.Int32N(0x800)), r.IntN(20))
		token := old.Encode(kind, id)
		for _, codec := range []*opaque.Codec{old, rotated} {
			if got, err := codec.Decode(kind, token); got != id || err != nil {
				t.Fatalf("%d came back as %d, %v", id, got, err)
			}
			refuses(t, codec, kind+"s", token)
			refuses(t, codec, kind, id.String())
			refuses(t, codec, kind, id.Base58()+id.Base58())
		}
		refuses(t, unrelated, kind, token)
		if rotated.Encode(kind, id) != unrelated.Encode(kind, id) {
			t.Fatal("a rotated codec does not encode with its new key")
		}
	}
}

func TestEveryAlteredTokenIsRefused(t *testing.T) {
	codec := newCodec(t, key)
	for i := range orderToken {
		refuses(t, codec, "order", orderToken[:i])
		for c := range 256 {
			if byte(c) != orderToken[i] {
				refuses(t, codec, "order", orderToken[:i]+string([]byte{byte(c)})+orderToken[i+1:])
			}
		}
	}
	refuses(t, codec, "order", strings.Repeat(orderToken, 1<<16))
}

func TestABadKeyIsNamedButNotQuoted(t *testing.T) {
	for _, bad := range []string{"hunter2", key[:32], key + "00", key[:63] + "g"} {
		_, err := opaque.New(key, bad)
		if err == nil || !strings.Contains(err.Error(), "key 2") || strings.Contains(err.Error(), bad[:6]) {
			t.Errorf("%q gives %v", bad, err)
		}
	}
	if _, err := opaque.New("", key); err == nil {
		t.Error("an old key took the place of a missing one")
	}
}

func TestAllocations(t *testing.T) {
	codec := newCodec(t, key)
	// The block escapes through cipher.Block.
	if n := testing.AllocsPerRun(100, func() { codec.Encode("order", orderID) }); n > 2 {
		t.Errorf("Encode allocates %v times", n)
	}
	if n := testing.AllocsPerRun(100, func() { _, _ = codec.Decode("order", orderToken) }); n > 1 {
		t.Errorf("Decode allocates %v times", n)
	}
}

func FuzzDecode(f *testing.F) {
	codec := newCodec(f, key)
	for _, seed := range []string{orderToken, orderToken + "\n", "", "1111111111111111111111", "zzzzzzzzzzzzzzzzzzzzzz"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, token string) {
		if strings.TrimSpace(token) != orderToken {
			refuses(t, codec, "order", token)
		}
	})
}
