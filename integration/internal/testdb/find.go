package testdb

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

var errMissing = errors.New("not installed")

// Missing skips a test that needs a program which is not installed, or fails it
// when FIRN_TEST_STRICT is set.
func Missing(tb testing.TB, program string) {
	tb.Helper()
	check(tb, fmt.Errorf("%s is %w", program, errMissing))
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, errMissing) && os.Getenv("FIRN_TEST_STRICT") == "" {
		skip(tb, err.Error())
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// skip also writes the reason where "make test" lists it: Go shows no skips without -v.
func skip(tb testing.TB, reason string) {
	tb.Helper()
	if f, err := os.OpenFile(os.Getenv("FIRN_TEST_SKIPS"), os.O_APPEND|os.O_WRONLY, 0); err == nil {
		fmt.Fprintln(f, reason)
		f.Close()
	}
	tb.Skip(reason)
}

// find returns the first program of that name whose --version matches the marker.
// It looks in PATH and where Debian puts servers.
func find(program, marker string) (string, error) {
	debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	for _, dir := range append(append(filepath.SplitList(os.Getenv("PATH")), "/usr/sbin"), debian...) {
		path := filepath.Join(dir, program)
		if out, err := exec.Command(path, "--version").Output(); err == nil && regexp.MustCompile(marker).Match(out) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s (%s) is %w", program, marker, errMissing)
}
