package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// inShop moves the test into its own copy of the application in testdata.
func inShop(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "shop"))
	t.Setenv("GOWORK", "off")
}

func firnvet(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	var out strings.Builder
	if status := run(args, &out); status != wantStatus {
		t.Fatalf("firnvet %q exited with %d, want %d:\n%s", args, status, wantStatus, &out)
	}
	return out.String()
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// sources returns the text of each Go file under the working directory.
func sources(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		if filepath.Ext(name) == ".go" {
			files[name] = read(t, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// findings returns the output without the lists that end it.
func findings(out string) string {
	lines, _, _ := strings.Cut(out, "\n\n")
	return lines + "\n"
}

// positions returns the file and line of each finding that is about a type.
func positions(out string) []string {
	var found []string
	for line := range strings.Lines(findings(out)) {
		if parts := strings.SplitN(strings.TrimSpace(line), ":", 3); len(parts) == 3 && !strings.Contains(line, "Firn's keys") {
			found = append(found, filepath.ToSlash(parts[0])+":"+parts[1])
		}
	}
	return found
}

func TestTheCommandAndGoVetAgree(t *testing.T) {
	tool := filepath.Join(t.TempDir(), "firnvet")
	if out, err := exec.Command("go", "build", "-o", tool, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	inShop(t)
	out := firnvet(t, exitFindings, "-keys", "./...")
	want := []string{
		"api/api.go:22", "api/api.go:23",
		"model/model.go:6", "model/model.go:12", "model/model.go:13", "model/model.go:14", "model/model.go:16",
		"request/request.go:5", "tricky/generated.go:6", "tricky/tricky.go:22",
	}
	if got := positions(out); !slices.Equal(got, want) {
		t.Errorf("got findings at %q, want %q:\n%s", got, want, out)
	}

	vetOut, err := exec.Command("go", "vet", "-vettool="+tool, "-keys", "./...").CombinedOutput()
	if err == nil || !slices.Equal(slices.Sorted(strings.Lines(string(vetOut))), slices.Sorted(strings.Lines(findings(out)))) {
		t.Errorf("go vet gave %v and\n%s\nwant\n%s", err, vetOut, out)
	}

	// It cannot edit an importer, so it must leave the declarations alone.
	before := sources(t)
	if out, err := exec.Command("go", "vet", "-vettool="+tool, "-keys", "-fix", "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if sources(t)["model/model.go"] != before["model/model.go"] {
		t.Error("go vet -fix changed a type that other packages use")
	}
	if out, err := exec.Command("go", "build", "./...").CombinedOutput(); err != nil {
		t.Errorf("go vet -fix broke the build:\n%s", out)
	}
}

func TestFixChangesTheWholeProgram(t *testing.T) {
	for name, lineEnd := range map[string]string{"LF": "\n", "CRLF": "\r\n"} {
		t.Run(name, func(t *testing.T) {
			inShop(t)
			want := sources(t)
			for name, text := range want {
				write(t, name, strings.ReplaceAll(text, "\n", lineEnd))
				if golden, err := os.ReadFile(name + ".golden"); err == nil {
					text = string(golden)
				}
				want[name] = strings.ReplaceAll(text, "\n", lineEnd)
			}
			if out := firnvet(t, exitFindings, "-keys", "-fix", "./..."); !strings.Contains(out, "fixed 8 of 17 findings") {
				t.Errorf("the first run printed:\n%s", out)
			}
			// The second run also shows that the code and its tests compile.
			out := firnvet(t, exitFindings, "-keys", "-fix", "./...")
			if left := []string{"tricky/generated.go:6", "tricky/tricky.go:23", "tricky/tricky.go:76"}; !slices.Equal(positions(out), left) {
				t.Errorf("the second run printed:\n%s\nwant %q", out, left)
			}
			for name, got := range sources(t) {
				if got != want[name] {
					t.Errorf("%s is\n%s\nwant\n%s", name, got, want[name])
				}
			}
		})
	}
}

func TestFixingOnePackageKeepsItsImportersCompiling(t *testing.T) {
	inShop(t)
	firnvet(t, 0, "-keys", "-fix", "./model")
	firnvet(t, 0, "-keys", "-fix", "./model")
	if !strings.Contains(read(t, "service/service.go"), "gormid.Model{ID: 1}") {
		t.Error("the importer is unchanged")
	}
}

func TestIntegerKeysNeedTheFlag(t *testing.T) {
	inShop(t)
	if out := firnvet(t, 0, "./..."); out != "" {
		t.Errorf("got %q", out)
	}
	write(t, "model/plugin.go", "package model\n\nimport \"github.com/firnid/firn/gormid\"\n\nvar _ = gormid.WithIntegerKeys\n")
	if out := firnvet(t, 0, "./model"); !strings.Contains(out, "add -keys") {
		t.Errorf("got %q", out)
	}
}

func TestBuildTags(t *testing.T) {
	inShop(t)
	write(t, "request/tagged.go", "//go:build extra\n\npackage request\n\nimport \"github.com/firnid/firn/sqltype\"\n\ntype Key sqltype.ID\n")
	firnvet(t, 0, "./request")
	firnvet(t, exitFindings, "-tags", "extra", "./request")
}

func TestBrokenCodeGetsTheCompilersError(t *testing.T) {
	for code, want := range map[string]string{
		"var x int = missing":          "broken.go:2:13: undefined: missing",
		"func {":                       "broken.go:2:6: syntax error",
		`import _ "example.com/ghost"`: "example.com/ghost",
	} {
		t.Run(want, func(t *testing.T) {
			inShop(t)
			write(t, "model/broken.go", "package model\n"+code+"\n")
			before := sources(t)
			if out := firnvet(t, exitFailed, "-keys", "-fix", "./..."); !strings.Contains(out, want) || strings.Contains(out, "JSON") {
				t.Errorf("got:\n%s", out)
			}
			if sources(t)["model/model.go"] != before["model/model.go"] {
				t.Error("a file changed")
			}
		})
	}
}

func TestWrongArguments(t *testing.T) {
	inShop(t)
	for _, test := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"-h"}, 0, "-keys"},
		{[]string{"-key"}, exitUsage, "not defined: -key"},
		{[]string{"./...", "-fix"}, exitUsage, "put -fix before the packages"},
		{[]string{"./nowhere"}, exitFailed, "nowhere"},
		{[]string{"strconv"}, exitFailed, "no package of the main module"},
	} {
		if out := firnvet(t, test.status, test.args...); !strings.Contains(out, test.want) {
			t.Errorf("%q printed %q, want %q", test.args, out, test.want)
		}
	}
}
