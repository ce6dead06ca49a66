package kv

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/firnid/firn/assigner"
)

func TestEscapedNamespacesAreSafeAndCanBeToldApart(t *testing.T) {
	safe := regexp.MustCompile(`^[a-z0-9_-]{1,206}$`)
	rapid.Check(t, func(t *rapid.T) {
		namespace := rapid.OneOf(rapid.StringN(1, -1, 128), rapid.StringMatching(`[a_][a-cA2_./-]{0,5}`), rapid.StringMatching(`[A-Z]{128}`)).Draw(t, "namespace")
		escaped := Escape(namespace)
		back := []byte(escaped)
		if encoded, ok := strings.CutPrefix(escaped, "_"); ok {
			back, _ = lowerBase32.DecodeString(encoded)
		}
		if !safe.MatchString(escaped) || string(back) != namespace {
			t.Fatalf("%q became %q, which reads as %q", namespace, escaped, back)
		}
	})
}

func TestRecordsSurviveEncodingButNotTruncation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.UnixMilli(rapid.Int64Range(0, 1<<45).Draw(t, "time")).UTC()
		want := assigner.Record{
			Worker: rapid.IntRange(0, 1<<22).Draw(t, "worker"), Owner: rapid.String().Draw(t, "owner"),
			Until: rapid.Int64().Draw(t, "until"), Host: rapid.String().Draw(t, "host"), PID: rapid.Int().Draw(t, "pid"), Renewed: at,
		}
		text, encodeErr := encode(want)
		if got, err := decode("a", want.Worker, text); got != want || errors.Join(encodeErr, err) != nil {
			t.Fatalf("%+v became %s and then %+v: %v", want, text, got, errors.Join(encodeErr, err))
		}
		cut := text[:rapid.IntRange(0, len(text)-1).Draw(t, "cut")]
		if got, err := decode("a", want.Worker, cut); err == nil {
			t.Fatalf("%s was read as %+v", cut, got)
		}
	})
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
