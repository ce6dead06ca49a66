// Package e2e runs firnvet on code that uses the real libraries.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFirnvet(t *testing.T) {
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	tool := filepath.Join(t.TempDir(), "firnvet")
	if out, err := command(filepath.Join(root, "cmd"), "go", "build", "-o", tool, "./firnvet"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	t.Run("the examples have no findings", func(t *testing.T) {
		if out, err := command(filepath.Join(root, "examples"), tool, "./..."); err != nil {
			t.Errorf("%v\n%s", err, out)
		}
	})

	t.Run("Ent", func(t *testing.T) {
		dir := workspace(t, root, "testdata/entapp")
		expectFindings(t, dir, "// found", tool, "-keys")
		out, _ := command(dir, tool, "-keys")
		if !regexp.MustCompile(`accounts +fix these lines and keep its keys in order, .*: (app.go:\d+(, |\n)){4}`).MatchString(out) {
			t.Errorf("want four lines for accounts, got:\n%s", out)
		}
		// One of this client's keys has ",string", which its edge fields lack.
		if out, _ := command(dir, tool); !strings.Contains(out, "Grant.AccountID puts an ID in JSON") {
			t.Errorf("without -keys:\n%s", out)
		}
	})

	t.Run("a GORM application is fixed", func(t *testing.T) {
		dir := workspace(t, root, "testdata/app")
		expectFindings(t, dir, "// found", tool, "-keys")
		if out, _ := command(dir, tool, "-keys", "-fix"); !strings.Contains(out, "fixed") {
			t.Fatal(out)
		}
		expectFindings(t, dir, "// found, and left", tool, "-keys")
	})
}

func command(dir, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// workspace returns a copy of an application that builds with the integration module's dependencies.
func workspace(t *testing.T, root, app string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(app)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOWORK", filepath.Join(dir, "go.work"))
	for _, args := range [][]string{{"mod", "init", "app"}, {"work", "init", ".", root, filepath.Join(root, "integration")}} {
		if out, err := command(dir, "go", args...); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	return dir
}

// expectFindings checks that the findings are on the lines that have a comment.
func expectFindings(t *testing.T, dir, comment, tool string, args ...string) {
	t.Helper()
	src, err := os.ReadFile(filepath.Join(dir, "app.go"))
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for i, line := range bytes.Split(src, []byte("\n"))[1:] {
		if bytes.Contains(line, []byte(comment)) {
			want = append(want, fmt.Sprintf("app.go:%d", i+2))
		}
	}
	out, _ := command(dir, tool, args...)
	if got := regexp.MustCompile(`(?m)^app.go:\d+`).FindAllString(out, -1); !slices.Equal(got, want) {
		t.Errorf("want findings at %q, got:\n%s", want, out)
	}
}
