//go:build linux

// Package faults tests the lease on real processes and real servers: crashes,
// pauses, outages, wrong clocks, and the settings that users bring. Run it with -v
// to see how long callers waited and how soon they recovered.
package faults

import (
	"database/sql"
	"flag"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

const lease = 2 * time.Second

// These bounds are far above what is promised, so that they hold on a busy machine.
const (
	slowestNext  = 5 * time.Second  // for about a second
	slowestClose = 10 * time.Second // for about three
	deadline     = time.Minute      // for whatever needs a server, which can stall on its disk
)

func TestMain(m *testing.M) {
	if spec := os.Getenv(childVariable); spec != "" {
		runChild(spec)
		return
	}
	// These tests mostly wait for leases to end, so cores are not the limit.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	testdb.Main(m)
}

// eachKind runs f in parallel on an empty database of each kind.
func eachKind(t *testing.T, kinds []testdb.Kind, f func(*testing.T, testdb.Database)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			f(t, testdb.New(t, kind))
		})
	}
}

// tryOpen opens a generator in this process, with a short lease and no log.
func tryOpen(t *testing.T, db *sql.DB, opts ...assigner.Option) (*assigner.Generator, error) {
	defaults := []assigner.Option{assigner.WithLease(lease), assigner.WithLogger(slog.New(slog.DiscardHandler))}
	g, err := assigner.Open(t.Context(), db, append(defaults, opts...)...)
	if err == nil {
		t.Cleanup(func() { g.Close() })
	}
	return g, err
}

func open(t *testing.T, db *sql.DB, opts ...assigner.Option) *assigner.Generator {
	t.Helper()
	g, err := tryOpen(t, db, opts...)
	check(t, err)
	return g
}

func next(t *testing.T, g *assigner.Generator) sqltype.ID {
	t.Helper()
	id, err := g.Next(t.Context())
	check(t, err)
	return id
}

// await polls until done.
func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	start := time.Now()
	for !done() {
		if time.Since(start) > deadline {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// atMost logs a measured time, and fails the test if it is past its bound.
func atMost(t *testing.T, what string, got, bound time.Duration) {
	t.Helper()
	t.Logf("%s: %v", what, got.Round(time.Millisecond))
	if got > bound {
		t.Errorf("%s is over %v", what, bound)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mentions requires an error that has one of the phrases, in any case.
func mentions(t *testing.T, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err != nil && strings.Contains(strings.ToLower(err.Error()), strings.ToLower(phrase)) {
			return
		}
	}
	t.Fatalf("got the error %v; want one that mentions any of %q", err, phrases)
}
