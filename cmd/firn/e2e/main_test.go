// Package e2e runs the firn command as a user would, on real servers.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// binary is the command, built once.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "firn-command")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "firn")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binary, "github.com/firnid/firn/cmd/firn").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	testdb.Main(m)
}

// A shell runs the command with an environment and an input.
type shell struct {
	*testing.T
	env     []string
	stdin   string
	wrapper []string // a program that runs the command
}

func on(t *testing.T, store string) shell { return shell{T: t, env: []string{"FIRN_STORE=" + store}} }

func onSQLite(t *testing.T) shell { return on(t, "sqlite:"+filepath.Join(t.TempDir(), "ids.db")) }

func (sh shell) with(env string) shell {
	sh.env = append(slices.Clone(sh.env), env)
	return sh
}

func (sh shell) reading(stdin string) shell {
	sh.stdin = stdin
	return sh
}

func (sh shell) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	sh.Cleanup(cancel)
	args = slices.Concat(sh.wrapper, []string{binary}, args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// The race detector would sleep for a second at each exit.
	cmd.Env = append([]string{"GORACE=atexit_sleep_ms=0", "TZ=UTC"}, sh.env...)
	cmd.Stdin = strings.NewReader(sh.stdin)
	return cmd
}

type result struct {
	stdout, stderr string
	status         int
}

func (sh shell) run(args ...string) result {
	sh.Helper()
	var stdout, stderr bytes.Buffer
	cmd := sh.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		sh.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// fenceWarning is logged for one lease after a Redis has started.
var fenceWarning = regexp.MustCompile(`.*above the fence.*\n`)

// ok returns the output of a run that must succeed quietly.
func (sh shell) ok(args ...string) string {
	sh.Helper()
	r := sh.run(args...)
	if r.status != 0 || fenceWarning.ReplaceAllString(r.stderr, "") != "" {
		sh.Fatalf("firn %q: %+v", args, r)
	}
	return r.stdout
}

// fails returns the message of a run that must fail with want in it and print nothing else.
func (sh shell) fails(want string, args ...string) string {
	sh.Helper()
	r := sh.run(args...)
	if r.status != 1 || r.stdout != "" || !strings.Contains(r.stderr, want) {
		sh.Errorf("firn %q: %+v; want an error with %q", args, r, want)
	}
	return r.stderr
}

// storeURL spells a test database as --store does.
func storeURL(d testdb.Database) string {
	switch {
	case d.Kind == testdb.SQLite:
		path, _, _ := strings.Cut(strings.TrimPrefix(d.DSN, "file:"), "?")
		return "sqlite:" + path
	case d.Kind.IsMySQL():
		user, password, _ := strings.Cut(d.DSN[:strings.LastIndex(d.DSN, "@")], ":")
		return (&url.URL{Scheme: "mysql", User: url.UserPassword(user, password), Host: d.Addr(), Path: "/" + d.Name()}).String()
	default:
		return d.DSN
	}
}

// each runs f at once on an empty database of each kind.
func each(t *testing.T, kinds []testdb.Kind, f func(*testing.T, testdb.Database, shell)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, kind)
			if kind == testdb.SQLite {
				must(t, d.Open(t).Ping()) // makes the file
			}
			f(t, d, on(t, storeURL(d)))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func fromJSON[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return v
}

func parseIDs(t *testing.T, text string) (ids []sqltype.ID) {
	t.Helper()
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		id, err := sqltype.Parse(field)
		must(t, err)
		ids = append(ids, id)
	}
	return ids
}

func distinct(t *testing.T, ids []sqltype.ID, want int) {
	t.Helper()
	if n := len(slices.Compact(slices.Sorted(slices.Values(ids)))); n != want || len(ids) != want {
		t.Errorf("%d IDs, of which %d are distinct; want %d", len(ids), n, want)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

type roster struct {
	Held, Free int
	Workers    []struct {
		Datacenter, Worker, PID int
		State, Host             string
		Since                   time.Time
	}
}

func (sh shell) workers(args ...string) roster {
	sh.Helper()
	return fromJSON[roster](sh.T, sh.ok(append([]string{"workers", "--all", "--json"}, args...)...))
}

// released checks that exactly one worker was leased, and that it was given back.
func (sh shell) released() {
	sh.Helper()
	if r := sh.workers(); len(r.Workers) != 1 || r.Workers[0].State != "released" {
		sh.Errorf("the workers are %+v", r)
	}
}

func TestHelpHasExamplesAndCompletionWorks(t *testing.T) {
	t.Parallel()
	sh := shell{T: t}
	for _, command := range []string{"", "new", "decode", "workers", "segments", "segments create", "schema", "function", "reserve", "check", "serve"} {
		contains(t, sh.ok(append(strings.Fields(command), "--help")...), "Examples:\n")
	}
	contains(t, sh.ok("serve", "--help"), `(default "127.0.0.1:8080")`)
	contains(t, sh.ok("completion", "bash"), "__start_firn")
	contains(t, sh.run("__complete", "schema", "p").stdout, "postgres\n")
	contains(t, sh.run("__complete", "new", "--layout", "").stdout, "javascript-safe\n")
	sh.fails("workers", "wrokers")
	sh.fails(`see "firn new --help"`, "new", "--segment-format", "mist")
}
