package testdb

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A Clock is a wall clock that a test can move while a program runs. It works by
// libfaketime, so it fools servers and a C SQLite, but not Go's own time.Now.
type Clock struct {
	Env []string // for the program's environment

	file string
}

// NewClock returns a clock that starts out right.
func NewClock(tb testing.TB) *Clock {
	tb.Helper()
	env, err := faketime()
	check(tb, err)
	dir, err := os.MkdirTemp("", "firn-") //nolint:usetesting // PostgreSQL's account cannot enter tb.TempDir.
	check(tb, err)
	tb.Cleanup(func() { os.RemoveAll(dir) })
	check(tb, os.Chmod(dir, 0o755))
	c := &Clock{Env: env, file: filepath.Join(dir, "offset")}
	// The file is read once a second. Reading it at every call would cripple MySQL.
	c.Env = append(c.Env, "FAKETIME_TIMESTAMP_FILE="+c.file, "FAKETIME_CACHE_DURATION=0")
	check(tb, os.WriteFile(c.file, []byte(offset(0)), 0o644))
	return c
}

// Shift puts the clock a number of whole seconds ahead of the host's, and waits
// until programs see that.
func (c *Clock) Shift(tb testing.TB, d time.Duration) {
	tb.Helper()
	check(tb, os.WriteFile(c.file+".new", []byte(offset(d)), 0o644))
	check(tb, os.Rename(c.file+".new", c.file))
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1050 * time.Millisecond)))
}

// Follow puts the server on c from its next [Process.Restart].
func (p *Process) Follow(c *Clock) { p.env = c.Env }

func faketime() (env []string, err error) {
	libs, _ := filepath.Glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
	if len(libs) == 0 {
		return nil, fmt.Errorf("faketime is %w", errMissing)
	}
	return []string{
		"LD_PRELOAD=" + libs[0] + " libc.so.6", // libc's malloc, because Redis's jemalloc deadlocks with it
		"FAKETIME_DONT_FAKE_MONOTONIC=1",
		"FAKETIME_FORCE_MONOTONIC_FIX=0", // or timed waits spin in Java and MySQL
	}, nil
}

func offset(d time.Duration) string { return fmt.Sprintf("%+d", d/time.Second) }
