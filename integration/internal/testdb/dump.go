package testdb

import (
	"bytes"
	"net"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// Dump takes a logical backup of a server's database, and returns a function that
// loads it over the same database.
func Dump(tb testing.TB, d Database) (restore func()) {
	tb.Helper()
	dump := []string{"pg_dump", "--clean", "--if-exists", d.DSN}
	load := []string{"psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", d.DSN}
	if d.Kind.IsMySQL() {
		c, err := mysql.ParseDSN(d.DSN)
		check(tb, err)
		host, port, _ := net.SplitHostPort(c.Addr)
		login := []string{"--no-defaults", "--host=" + host, "--port=" + port, "--user=" + c.User, "--password=" + c.Passwd, c.DBName}
		dump, load = append(append([]string{"mariadb-dump"}, login...), "--no-tablespaces"), append([]string{"mariadb"}, login...)
	}
	backup, taken := run(tb, nil, dump...), time.Now()
	return func() {
		tb.Helper()
		if d.Kind.IsMySQL() { // It keeps a table's creation time to the second.
			time.Sleep(time.Until(taken.Add(1100 * time.Millisecond)))
		}
		run(tb, backup, load...)
	}
}

// run gives a program its input and returns its output.
func run(tb testing.TB, input []byte, command ...string) []byte {
	tb.Helper()
	if _, err := exec.LookPath(command[0]); err != nil {
		Missing(tb, command[0])
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(tb.Context(), command[0], command[1:]...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v\n%s", command[0], err, &stderr)
	}
	return out
}

// BaseBackup copies a running PostgreSQL server with pg_basebackup. The function starts
// the copy as it is, with no recovery.signal, and returns it.
func (s *Server) BaseBackup(tb testing.TB) (start func() *Server) {
	tb.Helper()
	backup, err := newServer(Postgres, Config{})
	check(tb, err)
	tb.Cleanup(backup.remove)
	check(tb, backup.prepare(filepath.Join(filepath.Dir(s.command[0]), "pg_basebackup"),
		"--dbname", s.admin.DSN, "--pgdata", backup.dir+"/data", "--checkpoint", "fast", "--no-sync"))
	return func() *Server {
		tb.Helper()
		check(tb, backup.start())
		return backup
	}
}
