package migrations

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestAModuleOutsideInstallsByTheREADMEAndStoresAKey(t *testing.T) {
	t.Parallel()
	root, err := filepath.Abs("../..")
	must(t, err)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		t.Skip("this tree is not a git checkout")
	}
	run := func(dir, name string, args ...string) string {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), name, args...)
		// With no checksum database to ask, a warm module cache is enough.
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "GOWORK=off", "GOSUMDB=off"), &stderr
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
		}
		return string(out)
	}
	home := t.TempDir()
	clone, app := filepath.Join(home, "firn"), filepath.Join(home, "shop")
	run(home, "git", "clone", "--quiet", "--depth=1", (&url.URL{Scheme: "file", Path: root}).String(), clone)

	// The application already uses GORM, so nothing has to look for a latest version.
	program, err := os.ReadFile(filepath.Join(clone, "examples/quickstart/main.go"))
	must(t, err)
	must(t, os.Mkdir(app, 0o700))
	must(t, os.WriteFile(filepath.Join(app, "main.go"), program, 0o600))
	run(app, "go", "mod", "init", "example.com/shop")
	for module := range strings.FieldsSeq(run(root, "go", "list", "-m", "-f", "{{.Path}}@{{.Version}}", "gorm.io/gorm", "gorm.io/driver/sqlite")) {
		run(app, "go", "mod", "edit", "-require", module)
	}

	readme, err := os.ReadFile(filepath.Join(clone, "README.md"))
	must(t, err)
	steps := regexp.MustCompile("```sh\n(go mod [^`]*)```").FindSubmatch(readme)
	if steps == nil {
		t.Fatal("the README has no install steps")
	}
	run(app, "sh", "-ec", string(steps[1]))
	if out := run(app, "go", "run", "."); !regexp.MustCompile(`"id": "\d{19}"`).MatchString(out) {
		t.Errorf("no stored key in %s", out)
	}
}
