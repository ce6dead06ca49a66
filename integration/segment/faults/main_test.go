// Package faults tests counters while their processes and servers are killed.
package faults

import (
	"log/slog"
	"os"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if dsn := os.Getenv(dsnVariable); dsn != "" {
		issueUntilKilled(os.Args[1], dsn, os.Args[2] == "uncached")
	}
	testdb.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
