// Package testenv has what tests need from the machine, other than databases. It
// registers no SQL driver.
package testenv

import (
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Skip also writes the reason where "make test" lists it: Go shows no skips without -v.
func Skip(tb testing.TB, reason string) {
	tb.Helper()
	if f, err := os.OpenFile(os.Getenv("FIRN_TEST_SKIPS"), os.O_APPEND|os.O_WRONLY, 0); err == nil {
		fmt.Fprintln(f, reason)
		f.Close()
	}
	tb.Skip(reason)
}

// A Release is the commit of a release, whose processes share a store with today's in a deploy.
type Release string

// The releases so far.
const (
	First  Release = "2f43a06"
	Second Release = "39d0526"
)

// Build builds the main package in dir against the release, and returns the program. It
// can import the drivers that the release's tests use.
func (r Release) Build(tb testing.TB, dir string) string {
	tb.Helper()
	if version.Compare(runtime.Version(), "go1.26") < 0 {
		Skip(tb, "earlier releases need Go 1.26")
	}
	if exec.Command("git", "cat-file", "-e", string(r)+"^{commit}").Run() != nil {
		Skip(tb, "release "+string(r)+" is not in this copy's git history")
	}
	tree := tb.TempDir()
	module := tree
	if r != First {
		module = filepath.Join(tree, "integration")
	}
	if err := os.CopyFS(filepath.Join(module, "program"), os.DirFS(dir)); err != nil {
		tb.Fatal(err)
	}
	const script = `git -C "$(git rev-parse --show-toplevel)" archive "$1" | tar -x -C "$2" &&
		GOWORK=off GOFLAGS= go build -C "$3" -o released ./program`
	if out, err := exec.CommandContext(tb.Context(), "sh", "-c", script, "sh", string(r), tree, module).CombinedOutput(); err != nil {
		tb.Fatalf("build against release %s: %v\n%s", r, err, out)
	}
	return filepath.Join(module, "released")
}
