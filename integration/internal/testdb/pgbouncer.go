package testdb

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"testing"
)

// StartPgBouncer returns d behind a PgBouncer in transaction mode, which gives each
// transaction the next of its server connections. pgx then needs
// default_query_exec_mode=exec, which the result does not set.
func StartPgBouncer(tb testing.TB, d Database) Database {
	tb.Helper()
	pgbouncer, err := find("pgbouncer", "PgBouncer")
	check(tb, err)
	p, err := newProcess("nobody")
	check(tb, err)
	tb.Cleanup(p.remove)

	u, err := url.Parse(d.DSN)
	check(tb, err)
	server := fmt.Sprintf("host=%s port=%s user=%s", u.Hostname(), u.Port(), u.User.Username())
	if password, _ := u.User.Password(); password != "" {
		server += " password=" + password
	}
	config := p.dir + "/pgbouncer.ini"
	check(tb, os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = %s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
ignore_startup_parameters = extra_float_digits
`, server, p.port), 0o644))
	p.command = []string{pgbouncer, config}
	p.ready = func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.Addr)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	check(tb, p.start())
	return d.Via(p.Addr)
}
