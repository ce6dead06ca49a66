package main

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// The test binary stands in for the program, and so for its writers too.
func TestMain(m *testing.M) {
	if os.Getenv("SHARDED_MAIN") != "" {
		main()
		return
	}
	m.Run()
}

func TestRowsSpreadEvenlyMergeWithNoClashAndLeaveNoFile(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	cmd.Env = append(os.Environ(), "SHARDED_MAIN=1", "TMPDIR="+cmd.Dir, "GORACE=atexit_sleep_ms=0")
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}

	var first, second, merged, workers int
	_, err = fmt.Sscanf(string(out), "shard 0: %d rows\nshard 1: %d rows\nmerged: %d rows from %d workers\n", &first, &second, &merged, &workers)
	const rows = processes * rowsEach
	// A process that starts late may be given the worker of one that has finished.
	if err != nil || first+second != rows || merged != rows || workers < 2 {
		t.Errorf("want %d rows from several workers, got (%v)\n%s", rows, err, out)
	}
	// A fair coin is this uneven less than once in 10^18 runs.
	if min(first, second) < rows*4/10 {
		t.Errorf("the shards are uneven:\n%s", out)
	}
	if left, err := os.ReadDir(cmd.Dir); err != nil || len(left) > 0 {
		t.Errorf("files left behind: %v (%v)", left, err)
	}
}
