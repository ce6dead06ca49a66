package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An app is a new module beside the repository, as the README asks.
type app struct {
	*testing.T
	dir string
}

func newApp(t *testing.T) app {
	t.Parallel()
	home := t.TempDir()
	a := app{t, filepath.Join(home, "shop")}
	root, err := filepath.Abs("../..")
	a.must(err)
	a.must(os.Symlink(root, filepath.Join(home, "firn")))
	a.must(os.Mkdir(a.dir, 0o700))
	return a
}

func (a app) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a app) write(name, text string) {
	a.Helper()
	path := filepath.Join(a.dir, name)
	a.must(os.MkdirAll(filepath.Dir(path), 0o700))
	a.must(os.WriteFile(path, []byte(text), 0o600))
}

func (a app) run(script string) string {
	a.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(a.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stderr = a.dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=-buildvcs=false"), &stderr
	out, err := cmd.Output()
	if err != nil {
		a.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return string(out)
}

// readme returns the README's blocks of code in a language.
func readme(t *testing.T, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, ".md")["../../README.md"], -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// start makes the module. It has the workspace's versions, so nothing has to look for a latest one.
func (a app) start(modules ...string) {
	a.Helper()
	versions, err := exec.Command("go", append([]string{"list", "-m", "-f", "-require {{.Path}}@{{.Version}}"}, modules...)...).Output()
	a.must(err)
	a.run("go mod init example.com/shop; go mod edit " + strings.ReplaceAll(string(versions), "\n", " "))
}

func (a app) printsAKey() {
	a.Helper()
	if out := a.run("go run ."); !regexp.MustCompile(`"user_id":"\d{19}"`).MatchString(out) {
		a.Errorf("no key in %s", out)
	}
}

func TestTheREADMEsGORMProgramRunsInANewModule(t *testing.T) {
	a := newApp(t)
	a.start("gorm.io/gorm", "gorm.io/driver/sqlite", "github.com/mattn/go-sqlite3")
	a.write("main.go", readme(t, "go")[0])
	a.run(readme(t, "sh")[1])
	a.printsAKey()
}

func TestTheREADMEsEntProgramRunsInANewModule(t *testing.T) {
	a := newApp(t)
	a.start("github.com/mattn/go-sqlite3", "golang.org/x/tools")
	a.write("ent/schema/schema.go", readme(t, "go")[1])
	a.run(readme(t, "sh")[1] + readme(t, "sh")[2])
	a.write("main.go", strings.Replace(readme(t, "go")[2], "github.com/firnid/firn/examples/ent", "example.com/shop", 1))
	a.run("go mod tidy")
	a.printsAKey()
}

func TestAddingFirnChangesNoVersion(t *testing.T) {
	for _, c := range []struct{ module, version, firn string }{
		{"gorm.io/gorm", "v1.25.11", "gormid"},
		{"entgo.io/ent", "v0.13.1", "entid"},
		{"github.com/redis/go-redis/v9", "v9.7.0", "assigner/redisstore"},
	} {
		t.Run(c.firn, func(t *testing.T) {
			a := newApp(t)
			a.write("go.mod", "module example.com/shop\n\ngo 1.24\n\nrequire "+c.module+" "+c.version+"\n")
			a.write("shop.go", "package shop\n\nimport _ \""+c.module+"\"\n")
			const list = `; go list -m -e all; grep -E '^(go|toolchain) ' go.mod`
			before := strings.Split(a.run("go mod tidy"+list), "\n")
			a.write("firn.go", "package shop\n\nimport _ \"github.com/firnid/firn/"+c.firn+"\"\n")
			after := strings.Split(a.run(readme(t, "sh")[1]+"go build ."+list), "\n")
			for _, line := range before {
				if !slices.Contains(after, line) {
					t.Errorf("%s has changed; the versions are now %q", line, after)
				}
			}
		})
	}
}
