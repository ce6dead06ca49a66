package testdb

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"testing"
)

// StartRedis runs a Redis for one test that syncs every write to disk, unless
// args, which end its command line, say otherwise.
func StartRedis(tb testing.TB, args ...string) *Process {
	tb.Helper()
	redis, err := find("redis-server", "Redis")
	check(tb, err)
	p, err := newProcess("")
	check(tb, err)
	tb.Cleanup(p.remove)
	p.command = append([]string{redis, "--bind", "127.0.0.1", "--port", p.port, "--dir", p.dir,
		"--save", "", "--appendonly", "yes", "--appendfsync", "always"}, args...)
	p.ready = func(ctx context.Context) error {
		reply, err := ask(ctx, p.Addr, "PING\r\n")
		if err == nil && reply != "+PONG" && reply != "-NOAUTH Authentication required." {
			return fmt.Errorf("redis answered %q", reply)
		}
		return err
	}
	check(tb, p.start())
	return p
}

// ask sends a request on a new connection and returns the first line of the reply.
func ask(ctx context.Context, addr, request string) (string, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := fmt.Fprint(conn, request); err != nil {
		return "", err
	}
	line, _, err := bufio.NewReader(conn).ReadLine()
	return string(line), err
}
