//go:build linux

package faults

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

// These settings belong to a whole server, so each kind gets a private one.
func TestTheLeaseUnderServersSettings(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			config := testdb.Config{Env: []string{"TZ=EST5EDT,M3.2.0,M11.1.0"}}
			if kind.IsMySQL() {
				config.Args = []string{"--log-bin=binlog", "--server-id=1", "--binlog-format=STATEMENT"}
			}
			server := testdb.Start(t, kind, config)
			if kind.IsMySQL() {
				t.Run("statement replication", func(t *testing.T) { logStatements(t, server.New(t)) })
				t.Run("the hour that happens twice", func(t *testing.T) { foldTime(t, server.New(t)) })
			}
			d := server.New(t)
			user := restrictedUser(t, d)
			t.Run("no DDL rights", func(t *testing.T) { withoutDDLRights(t, d, user) })
			t.Run("a read-only replica", func(t *testing.T) {
				demote(t, server, d)
				_, err := tryOpen(t, user.Open(t))
				mentions(t, err, "read-only")
			})
		})
	}
}

func logStatements(t *testing.T, d testdb.Database) {
	var format string
	check(t, d.Open(t).QueryRow("SELECT IF(@@log_bin, @@binlog_format, 'off')").Scan(&format))
	if format != "STATEMENT" {
		t.Fatalf("the binary log is %s", format)
	}
	checkLease(t, d.Open(t), d.Open(t))
}

func foldTime(t *testing.T, d testdb.Database) {
	first := time.Date(2023, time.November, 5, 5, 30, 0, 0, time.UTC) // 01:30 in New York, as is an hour later
	for _, now := range []time.Time{first, first.Add(time.Hour)} {
		db := d.With("timestamp", strconv.FormatInt(now.Unix(), 10)).Open(t)
		g := open(t, db, assigner.WithMaxSkew(2*time.Since(first)))
		if got := snowflake.Twitter().Decode(next(t, g)).Time; got.Sub(now).Abs() > deadline {
			t.Errorf("an ID issued at %v has the time %v", now, got)
		}
	}
}

// restrictedUser has just the rights that Schema's documentation asks for.
func restrictedUser(t *testing.T, d testdb.Database) testdb.Database {
	if d.Kind.IsMySQL() {
		testdb.Exec(t, d.Open(t), "CREATE USER app@'127.0.0.1' IDENTIFIED BY 'secret'",
			"GRANT SELECT, INSERT, UPDATE ON "+d.Name()+".* TO app@'127.0.0.1'")
	} else {
		testdb.Exec(t, d.Open(t), "CREATE USER app", "REVOKE CREATE ON SCHEMA public FROM PUBLIC",
			"ALTER DEFAULT PRIVILEGES GRANT SELECT, INSERT, UPDATE ON TABLES TO app")
	}
	return d.As("app", "secret")
}

func withoutDDLRights(t *testing.T, admin, user testdb.Database) {
	_, err := tryOpen(t, user.Open(t))
	mentions(t, err, "denied")
	mentions(t, err, "assigner.Schema")

	ddl, err := assigner.Schema(string(admin.Kind))
	check(t, err)
	testdb.Exec(t, admin.Open(t), ddl...)
	checkLease(t, user.Open(t), admin.Open(t))
}

// demote turns a server into a replica that has no source.
func demote(t *testing.T, server *testdb.Server, d testdb.Database) {
	if d.Kind.IsMySQL() {
		testdb.Exec(t, d.Open(t), "SET GLOBAL read_only = ON")
		return
	}
	var dir string
	check(t, d.Open(t).QueryRow("SHOW data_directory").Scan(&dir))
	signal := filepath.Join(dir, "standby.signal")
	check(t, os.WriteFile(signal, nil, 0o644))
	server.Restart(t)
}
