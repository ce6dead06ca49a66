package testdb

import (
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// released is the last release, whose processes share a store with today's in a deploy.
const released = "2f43a06"

// BuildReleased builds the main package in dir against the released Firn, and returns
// the program. It can import what that release's go.mod requires.
func BuildReleased(tb testing.TB, dir string) string {
	tb.Helper()
	if version.Compare(runtime.Version(), "go1.26") < 0 {
		skip(tb, "release "+released+" needs Go 1.26")
	}
	if exec.Command("git", "cat-file", "-e", released+"^{commit}").Run() != nil {
		skip(tb, "release "+released+" is not in this copy's git history")
	}
	root := strings.TrimSpace(string(run(tb, nil, "git", "rev-parse", "--show-toplevel")))
	tree := tb.TempDir()
	run(tb, run(tb, nil, "git", "-C", root, "archive", released), "tar", "-x", "-C", tree)
	check(tb, os.CopyFS(filepath.Join(tree, "program"), os.DirFS(dir)))
	program := filepath.Join(tree, "released")
	run(tb, nil, "env", "GOWORK=off", "GOFLAGS=", "go", "build", "-C", tree, "-o", program, "./program")
	return program
}
