// Package testdb gives tests real databases and servers.
//
// A package's tests share one server of each kind, started on first use and
// stopped by [Main]. To use a running server, put an administrator's DSN in
// FIRN_TEST_MYSQL, FIRN_TEST_MARIADB or FIRN_TEST_POSTGRES (a URL).
package testdb

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// Kind is a database product.
type Kind string

// The databases that Firn is tested on.
const (
	SQLite   Kind = "sqlite"
	MySQL    Kind = "mysql"
	MariaDB  Kind = "mariadb"
	Postgres Kind = "postgres"
)

// Kinds lists all four; Servers, those that run as a process.
var (
	Kinds   = []Kind{SQLite, MySQL, MariaDB, Postgres}
	Servers = Kinds[1:]
)

// IsMySQL reports whether k speaks MySQL's dialect.
func (k Kind) IsMySQL() bool { return k == MySQL || k == MariaDB }

// Main runs a package's tests and stops the servers that they shared. Call it
// from TestMain.
func Main(m *testing.M) {
	m.Run()
	started.Range(func(_, s any) bool {
		s.(*Server).remove()
		return true
	})
}

var (
	started sync.Map // Kind to *Server
	shared  = map[Kind]func() (*Server, error){MySQL: share(MySQL), MariaDB: share(MariaDB), Postgres: share(Postgres)}
)

func share(kind Kind) func() (*Server, error) {
	return sync.OnceValues(func() (*Server, error) {
		if dsn := os.Getenv("FIRN_TEST_" + strings.ToUpper(string(kind))); dsn != "" {
			return &Server{admin: Database{Kind: kind, DSN: dsn}}, nil
		}
		s, err := startServer(kind, Config{})
		if err == nil {
			started.Store(kind, s)
		}
		return s, err
	})
}

// Each runs f as a subtest on an empty database of each kind.
func Each(t *testing.T, f func(*testing.T, Database)) {
	t.Helper()
	each(t, Kinds, f)
}

// EachServer is Each without SQLite.
func EachServer(t *testing.T, f func(*testing.T, Database)) {
	t.Helper()
	each(t, Servers, f)
}

func each(t *testing.T, kinds []Kind, f func(*testing.T, Database)) {
	t.Helper()
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) { f(t, New(t, kind)) })
	}
}

// New returns an empty database that lasts as long as the test. SQLite's is a file.
func New(tb testing.TB, kind Kind) Database {
	tb.Helper()
	if kind == SQLite {
		return Database{Kind: SQLite, DSN: "file:" + filepath.Join(tb.TempDir(), "test.db") + "?_fk=1"}
	}
	s, err := shared[kind]()
	check(tb, err)
	return s.New(tb)
}

// New returns an empty database on s that lasts as long as the test.
func (s *Server) New(tb testing.TB) Database {
	tb.Helper()
	name := "firn_" + strings.ToLower(rand.Text()[:12])
	check(tb, s.run(tb.Context(), "CREATE DATABASE "+name))
	if s.Process == nil { // A throwaway server takes its databases with it.
		tb.Cleanup(func() {
			drop := "DROP DATABASE " + name
			if s.admin.Kind == Postgres {
				drop += " WITH (FORCE)"
			}
			check(tb, s.run(context.Background(), drop))
		})
	}
	return s.admin.named(name)
}

// Await polls until done, and fails the test after a minute.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			tb.Fatalf("waited a minute for %s", what)
		}
	}
}
