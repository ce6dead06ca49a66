package migrations

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
)

// command is the firn command, installed as its page says.
var command string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "firn-migrations")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	install := exec.Command("go", "install", "-buildvcs=false", "./cmd/firn")
	install.Dir, install.Env = "../..", append(os.Environ(), "GOBIN="+dir)
	if out, err := install.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	command = filepath.Join(dir, "firn")
	testdb.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if t.Failed() || time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A shop is an application's database, with tables of users and their orders.
type shop struct {
	*testing.T
	database testdb.Database
	db       *sql.DB
	written  atomic.Int64 // users whose writer reported success
}

var both = []testdb.Kind{testdb.MySQL, testdb.Postgres}

func each(t *testing.T, kinds []testdb.Kind, f func(*shop)) {
	t.Parallel()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			d := testdb.New(t, kind)
			f(&shop{T: t, database: d, db: d.Open(t)})
		})
	}
}

func (s *shop) number(query string) (n int64) {
	s.Helper()
	must(s.T, s.db.QueryRow(query).Scan(&n))
	return n
}

// firn runs the command on the shop's database, and returns what it prints.
func (s *shop) firn(args ...string) string {
	s.Helper()
	store := s.database.DSN
	if path, ok := strings.CutPrefix(store, "file:"); ok {
		store, _, _ = strings.Cut("sqlite:"+path, "?")
	} else if s.database.Kind.IsMySQL() {
		user, password, _ := strings.Cut(store[:strings.LastIndex(store, "@")], ":")
		store = (&url.URL{Scheme: "mysql", User: url.UserPassword(user, password), Host: s.database.Addr(), Path: s.database.Name()}).String()
	}
	cmd := exec.CommandContext(s.Context(), command, args...)
	cmd.Env = []string{"FIRN_STORE=" + store, "GORACE=atexit_sleep_ms=0"}
	out, err := cmd.Output()
	const findings = 2
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != findings {
		s.Fatalf("firn %q: %s", args, exit.Stderr)
	} else if !ok {
		must(s.T, err)
	}
	return string(out)
}

// finds reports whether "firn check" has a finding of the kind.
func (s *shop) finds(kind string, flags ...string) bool {
	s.Helper()
	var report struct{ Findings []struct{ Kind string } }
	must(s.T, json.Unmarshal([]byte(s.firn(append([]string{"check", "--json"}, flags...)...)), &report))
	for _, f := range report.Findings {
		if f.Kind == kind {
			return true
		}
	}
	return false
}

// isReady checks that "firn check" has nothing left to say.
func (s *shop) isReady() {
	s.Helper()
	if report := s.firn("check"); !strings.Contains(report, "Findings: 0.") || strings.Contains(report, "Warning") {
		s.Error(report)
	}
}

// script runs one of the check's scripts in one session, and again after a lock timeout.
func (s *shop) script(name string, args ...string) {
	s.Helper()
	const layout = "--layout=javascript-safe"
	if name == "before" && s.database.Kind == testdb.Postgres {
		s.firn("function", layout, "--lease=1s") // The script waits for one lease.
	}
	session := s.database.Open(s)
	defer session.Close()
	session.SetMaxOpenConns(1)
	eventually(s.T, "the script gets its locks", func() bool {
		for statement := range strings.Lines(s.firn(append([]string{"check", "users,orders", layout, "--sql", name}, args...)...)) {
			if _, err := session.Exec(statement); err != nil {
				if !strings.Contains(err.Error(), "timeout") {
					s.Fatalf("%s: %v", statement, err)
				}
				return false
			}
		}
		return true
	})
}

// A writer is one release of the application. It stores a user and two orders, all
// with the given name.
type writer func(name string) error

// deploy keeps w writing until it is stopped, and fails the test if any write fails. It
// waits for rows at both ends, so releases that overlap have really written together.
func (s *shop) deploy(w writer) (stop func()) {
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	var rows atomic.Int64
	for range 2 {
		running.Go(func() {
			for ; ctx.Err() == nil; rows.Add(1) {
				err := w(rand.Text())
				// Any ALTER of a child table can roll back a transaction there, as the manual says.
				for err != nil && s.database.Kind == testdb.MariaDB && strings.Contains(err.Error(), "Error 1213") {
					err = w(rand.Text())
				}
				if err != nil {
					s.Errorf("a write failed: %v", err)
					return
				}
				s.written.Add(1)
				time.Sleep(time.Millisecond) // leaves a small machine time for the command
			}
		})
	}
	s.Cleanup(running.Wait)
	more := func() {
		goal := rows.Load() + 20
		eventually(s.T, "rows are written", func() bool { return rows.Load() >= goal })
	}
	more()
	return func() {
		more()
		cancel()
		running.Wait()
	}
}

// isWhole checks that every write is there, and that no order has another's user.
func (s *shop) isWhole() {
	s.Helper()
	users := s.number("SELECT count(*) FROM users")
	orders := s.number("SELECT count(*) FROM orders o JOIN users u ON u.id = o.user_id AND u.name = o.item")
	if want := s.written.Load(); users != want || orders != 2*want {
		s.Errorf("%d writes left %d users, with %d of their own orders", want, users, orders)
	}
}
