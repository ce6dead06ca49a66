//go:build go1.25

package segment_test

import (
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// The tests here run on fake time and a fake store. Those on real stores are in
// integration/segment and integration/segment/failover.

var quiet = segment.WithLogger(slog.New(slog.DiscardHandler))

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, store segment.Store, opts ...segment.Option) *segment.Generator {
	t.Helper()
	g, err := segment.OpenStore(t.Context(), store, "orders", append([]segment.Option{quiet}, opts...)...)
	check(t, err)
	t.Cleanup(func() { g.Close() })
	return g
}

func take(t *testing.T, g *segment.Generator, n int) []sqltype.ID {
	t.Helper()
	ids := make([]sqltype.ID, n)
	check(t, g.Fill(t.Context(), ids))
	return ids
}

func wantNext(t *testing.T, g *segment.Generator, want sqltype.ID) {
	t.Helper()
	if id, err := g.Next(t.Context()); id != want {
		t.Fatalf("got %d, %v; want %d", id, err, want)
	}
}

func errOf[T any](_ T, err error) error { return err }

// wantErr checks that err wraps target, unless that is nil, and has the words.
func wantErr(t *testing.T, err, target error, words string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %v %q", err, target, words)
	}
}
