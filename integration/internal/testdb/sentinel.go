package testdb

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// A Sentinel watches a Redis master and its replica, for one promotion.
type Sentinel struct {
	Master, Replica *Process

	tb       testing.TB
	sentinel *Process
}

// StartSentinel runs the three for one test. args are as for [StartRedis].
func StartSentinel(tb testing.TB, args ...string) *Sentinel {
	tb.Helper()
	s := &Sentinel{tb: tb, Master: StartRedis(tb, append([]string{"--repl-diskless-sync-delay", "0"}, args...)...)}
	s.Replica = StartRedis(tb, append([]string{"--replicaof", "127.0.0.1", s.Master.port}, args...)...)
	s.CatchUp(tb)

	p, err := newProcess("")
	check(tb, err)
	tb.Cleanup(p.remove)
	config := p.dir + "/sentinel.conf"
	check(tb, os.WriteFile(config, fmt.Appendf(nil, "bind 127.0.0.1\nport %s\nsentinel monitor firn 127.0.0.1 %s 1\n", p.port, s.Master.port), 0o600))
	p.command = []string{s.Master.command[0], config, "--sentinel"}
	p.ready = func(ctx context.Context) error {
		replicas, err := do(ctx, p, "SENTINEL", "REPLICAS", "firn")
		if err == nil && !strings.Contains(replicas, "master-link-status ok") {
			return fmt.Errorf("the replicas are %s", replicas)
		}
		return err
	}
	check(tb, p.start())
	s.sentinel = p
	return s
}

// do runs one command and returns its reply as text.
func do(ctx context.Context, p *Process, command ...any) (string, error) {
	client := redis.NewClient(&redis.Options{Addr: p.Addr, Protocol: 2, MaxRetries: -1, ReadTimeout: time.Minute})
	defer client.Close()
	reply, err := client.Do(ctx, command...).Result()
	return fmt.Sprint(reply), err
}

// Client returns a client that follows the Sentinel, and is closed after the test.
func (s *Sentinel) Client(tb testing.TB) *redis.Client {
	client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "firn", SentinelAddrs: []string{s.sentinel.Addr}})
	tb.Cleanup(func() { client.Close() })
	return client
}

// CatchUp waits until the replica has every write so far.
func (s *Sentinel) CatchUp(tb testing.TB) {
	tb.Helper()
	beat := fmt.Sprint(time.Now().UnixNano())
	_, err := do(tb.Context(), s.Master, "SET", "beat", beat)
	check(tb, err)
	Await(tb, "the replica to catch up", func() bool {
		got, _ := do(tb.Context(), s.Replica, "GET", "beat")
		return got == beat
	})
}

// Lag keeps the replica from receiving any more, by making its login fail.
func (s *Sentinel) Lag() {
	s.tb.Helper()
	for _, command := range [][]any{
		{"CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong"},
		{"CLIENT", "KILL", "TYPE", "master"},
	} {
		_, err := do(s.tb.Context(), s.Replica, command...)
		check(s.tb, err)
	}
}

// Failover kills the master, and promotes the replica.
func (s *Sentinel) Failover(tb testing.TB) {
	tb.Helper()
	s.Master.Kill()
	s.Promote(tb)
}

// Promote has the Sentinel promote the replica. The old master takes writes from its
// own clients for about ten seconds more, which is a split brain.
func (s *Sentinel) Promote(tb testing.TB) {
	tb.Helper()
	Await(tb, "the failover to start", func() bool {
		_, err := do(tb.Context(), s.sentinel, "SENTINEL", "FAILOVER", "firn")
		return err == nil
	})
	Await(tb, "the failover to end", func() bool {
		master, _ := do(tb.Context(), s.sentinel, "SENTINEL", "MASTER", "firn")
		return strings.Contains(master, " port "+s.Replica.port+" ")
	})
}
