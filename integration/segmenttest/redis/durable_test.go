package redis_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/durable"
	"github.com/firnid/firn/internal/health"
)

func connect(t *testing.T, addr string) *redis.Client {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func wantRefusal(t *testing.T, err error, advice string) {
	t.Helper()
	if !errors.Is(err, health.ErrNotDurable) || !strings.Contains(err.Error(), advice) {
		t.Errorf("got %v, want a refusal that says %q", err, advice)
	}
}

func TestServerIsRefusedWithTheSettingToChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args   []string
		advice string // empty if the server is accepted
	}{
		"durable":               {},
		"evicts expiring keys":  {args: []string{"--maxmemory-policy", "volatile-lru"}},
		"CONFIG renamed":        {args: []string{"--rename-command", "CONFIG", ""}},
		"CONFIG not permitted":  {args: []string{"--user", "default", "on", "nopass", "~*", "+@all", "-config"}},
		"no log":                {[]string{"--appendonly", "no"}, "appendonly yes"},
		"no log and no CONFIG":  {[]string{"--appendonly", "no", "--rename-command", "CONFIG", ""}, "appendonly yes"},
		"syncs each second":     {[]string{"--appendfsync", "everysec"}, "appendfsync always"},
		"no sync while rewrite": {[]string{"--no-appendfsync-on-rewrite", "yes"}, "no-appendfsync-on-rewrite no"},
		"evicts any key":        {[]string{"--maxmemory-policy", "allkeys-lru"}, "maxmemory-policy noeviction"},
	} {
		t.Run(name, func(t *testing.T) {
			err := durable.Check(t.Context(), connect(t, testdb.StartRedis(t, c.args...).Addr))
			if c.advice != "" {
				wantRefusal(t, err, c.advice)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestReplicaAndRingAreRefused(t *testing.T) {
	t.Parallel()
	master := testdb.StartRedis(t)
	host, port, _ := strings.Cut(master.Addr, ":")
	replica := testdb.StartRedis(t, "--replicaof", host, port)
	wantRefusal(t, durable.Check(t.Context(), connect(t, replica.Addr)), "replica")

	ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"one": master.Addr}})
	defer ring.Close()
	wantRefusal(t, durable.Check(t.Context(), ring), "Ring")
}

func TestDeadServerIsAFailureAndNotARefusal(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t)
	server.Kill()
	if err := durable.Check(t.Context(), connect(t, server.Addr)); err == nil || errors.Is(err, health.ErrNotDurable) {
		t.Errorf("got %v", err)
	}
}

func TestEveryMasterOfAClusterIsChecked(t *testing.T) {
	t.Parallel()
	masters := testdb.StartRedisCluster(t)
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{masters[0].Addr}})
	defer cluster.Close()
	for _, master := range masters {
		if err := durable.Check(t.Context(), cluster); err != nil {
			t.Fatal(err)
		}
		client := connect(t, master.Addr)
		client.ConfigSet(t.Context(), "appendfsync", "no")
		wantRefusal(t, durable.Check(t.Context(), cluster), master.Addr)
		client.ConfigSet(t.Context(), "appendfsync", "always")
	}
}
