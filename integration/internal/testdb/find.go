package testdb

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/firnid/firn/integration/internal/testenv"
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
		testenv.Skip(tb, err.Error())
	}
	if err != nil {
		tb.Fatal(err)
	}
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
