package kv

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
)

// randomText returns 1 to n characters of alphabet.
func randomText(random *rand.Rand, alphabet string, n int) string {
	from, text := []rune(alphabet), make([]rune, 1+random.IntN(n))
	for i := range text {
		text[i] = from[random.IntN(len(from))]
	}
	return string(text)
}

const awkward = "aZ2_-./:\"\\<% \x00\né雪🧊"

func TestEscapedNamespacesAreSafeAndCanBeToldApart(t *testing.T) {
	safe, random := regexp.MustCompile(`^[a-z0-9_-]{1,206}$`), rand.New(rand.NewPCG(1, 1))
	for range 500 {
		for _, namespace := range []string{randomText(random, awkward, 32), randomText(random, "abA2_./-", 4), randomText(random, "AZ", 128)} {
			escaped := Escape(namespace)
			back := []byte(escaped)
			if encoded, ok := strings.CutPrefix(escaped, "_"); ok {
				back, _ = lowerBase32.DecodeString(encoded)
			}
			if !safe.MatchString(escaped) || string(back) != namespace {
				t.Fatalf("%q became %q, which reads as %q", namespace, escaped, back)
			}
		}
	}
}

func TestRecordsSurviveEncodingButNotTruncation(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		want := assigner.Record{
			Worker: random.IntN(1 << 22), Owner: randomText(random, awkward, 30), Until: int64(random.Uint64()) >> random.IntN(64),
			Host: randomText(random, awkward, 30), PID: random.Int(), Renewed: time.UnixMilli(random.Int64N(1 << 45)).UTC(),
		}
		text, encodeErr := encode(want)
		if got, err := decode("a", want.Worker, text); got != want || errors.Join(encodeErr, err) != nil {
			t.Fatalf("%+v became %s and then %+v: %v", want, text, got, errors.Join(encodeErr, err))
		}
		cut := text[:random.IntN(len(text))]
		if got, err := decode("a", want.Worker, cut); err == nil {
			t.Fatalf("%s was read as %+v", cut, got)
		}
	}
}

func TestOneFailedReadFailsTheList(t *testing.T) {
	names := make([]string, 100)
	for i := range names {
		names[i] = strconv.Itoa(i)
	}
	failure := errors.New("connection lost")
	_, err := ReadEach(t.Context(), func(_ context.Context, key Key) (Item, bool, error) {
		if key.Name == "57" {
			return Item{}, false, failure
		}
		return Item{}, true, nil
	}, "a", names)
	if !errors.Is(err, failure) {
		t.Errorf("got the error %v; want the read's", err)
	}
}
