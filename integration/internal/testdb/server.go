package testdb

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// A Server is a MySQL, MariaDB or PostgreSQL server.
type Server struct {
	*Process // nil for a server that the environment names

	admin   Database
	install func() error // makes its data folder
}

// Config changes how a private server runs.
type Config struct {
	Args       []string      // added to its command line
	Env        []string      // added to its environment
	ClockShift time.Duration // whole seconds, by libfaketime
}

// Start runs a server for one test, which may kill and restart it.
func Start(tb testing.TB, kind Kind, config Config) *Server {
	tb.Helper()
	s, err := startServer(kind, config)
	check(tb, err)
	tb.Cleanup(s.remove)
	return s
}

func startServer(kind Kind, config Config) (*Server, error) {
	s, err := newServer(kind, config)
	if err != nil {
		return nil, err
	}
	if err = s.install(); err == nil {
		err = s.start()
	}
	if err != nil {
		s.remove()
	}
	return s, err
}

// newServers returns n servers that have copies of one new data folder and do not run yet.
func newServers(tb testing.TB, kind Kind, n int) []*Server {
	tb.Helper()
	servers := make([]*Server, n)
	for i := range servers {
		s, err := newServer(kind, Config{})
		check(tb, err)
		tb.Cleanup(s.remove)
		if servers[i] = s; i == 0 {
			check(tb, s.install())
		} else {
			check(tb, s.prepare("cp", "-a", servers[0].dir+"/data", s.dir))
		}
	}
	return servers
}

func newServer(kind Kind, config Config) (_ *Server, err error) {
	account := ""
	if kind == Postgres {
		account = "postgres"
	}
	p, err := newProcess(account)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.remove()
		}
	}()
	s := &Server{Process: p, admin: Database{Kind: kind, DSN: "root@tcp(" + p.Addr + ")/"}}
	switch kind {
	case MySQL:
		err = s.setUpMySQL()
	case MariaDB:
		err = s.setUpMariaDB()
	case Postgres:
		err = s.setUpPostgres()
	default:
		err = fmt.Errorf("%s has no server", kind)
	}
	if err != nil {
		return nil, err
	}
	if config.ClockShift != 0 {
		if p.env, err = faketime(); err != nil {
			return nil, err
		}
		p.env = append(p.env, "FAKETIME="+offset(config.ClockShift))
	}
	p.env = append(p.env, config.Env...)
	p.command = append(p.command, config.Args...)
	p.ready = func(ctx context.Context) error { return s.run(ctx, "SELECT 1") }
	return s, nil
}

// run runs a statement as the administrator.
func (s *Server) run(ctx context.Context, statement string) error {
	db, err := sql.Open(s.admin.Driver(), s.admin.DSN)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.ExecContext(ctx, statement)
	return err
}

// Exec runs statements as the administrator, and fails the test at the first error.
func (s *Server) Exec(tb testing.TB, statements ...string) {
	tb.Helper()
	for _, statement := range statements {
		if err := s.run(tb.Context(), statement); err != nil {
			tb.Fatalf("%s: %v", statement, err)
		}
	}
}

// Await waits until the administrator's query returns a row.
func (s *Server) Await(tb testing.TB, query string) {
	tb.Helper()
	db := s.admin.Open(tb)
	defer db.Close()
	Await(tb, query, func() bool { return db.QueryRowContext(tb.Context(), query).Scan(new(any)) == nil })
}

func (s *Server) setUpMySQL() error {
	mysqld, err := find("mysqld", `Ver [89]\.`)
	if err != nil {
		return err
	}
	files := []string{mysqld, "--no-defaults", "--datadir=" + s.dir + "/data", redoLog}
	s.command = append(s.mysqlFlags(files), "--mysqlx=OFF", "--skip-log-bin")
	if !benchmarking() { // Together they halve the processor time that a test's server takes.
		s.command = append(s.command, "--innodb-log-writer-threads=OFF", "--innodb-log-buffer-size=4M",
			"--innodb-use-native-aio=OFF", "--innodb-doublewrite-pages=4")
	}
	s.install = func() error {
		empty, err := emptyMySQL(mysqld)
		if err != nil {
			return err
		}
		return s.prepare("cp", "-R", empty, s.dir+"/data")
	}
	return nil
}

func (s *Server) setUpMariaDB() error {
	mariadbd, err := find("mariadbd", "MariaDB")
	if err != nil {
		return err
	}
	files := []string{"--no-defaults", "--datadir=" + s.dir + "/data", "--innodb-log-file-size=32M"}
	s.command = append(s.mysqlFlags(append([]string{mariadbd}, files...)), "--character-set-server=utf8mb4")
	s.install = func() error {
		return s.prepare(append(append([]string{"mariadb-install-db"}, files...),
			"--tmpdir="+s.dir, "--auth-root-authentication-method=normal", "--skip-test-db")...)
	}
	return nil
}

func (s *Server) mysqlFlags(command []string) []string {
	command = append(command[:len(command):len(command)], "--bind-address=127.0.0.1", "--port="+s.port,
		"--socket="+s.dir+"/socket", "--tmpdir="+s.dir, "--performance-schema=OFF", "--max-connections=500")
	if os.Geteuid() == 0 {
		command = append(command, "--user=root")
	}
	return command
}

func (s *Server) setUpPostgres() error {
	postgres, err := find("postgres", "PostgreSQL")
	if err != nil {
		return err
	}
	if postgres, err = filepath.EvalSymlinks(postgres); err != nil {
		return err
	}
	data := s.dir + "/data"
	s.admin.DSN = "postgres://postgres@" + s.Addr + "/postgres?sslmode=disable"
	// Shared memory lives in the folder, so that a killed server leaves none behind.
	s.command = []string{postgres, "-D", data, "-h", "127.0.0.1", "-p", s.port, "-k", "", "-N", "300",
		"-c", "dynamic_shared_memory_type=mmap"}
	s.install = func() error {
		return s.prepare(filepath.Join(filepath.Dir(postgres), "initdb"), "-D", data, "-U", "postgres", "-A", "trust",
			"-E", "UTF8", "--locale=C", "--no-sync")
	}
	return nil
}
