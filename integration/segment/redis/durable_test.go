package redis_test

import (
	"errors"
	"strings"
	"testing"
	"time"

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

// meet runs a script that does nothing but check the server.
func meet(t *testing.T, need durable.Need, client redis.UniversalClient, key string) error {
	return durable.NewScript(need, "return 1").Run(t.Context(), client, key).Err()
}

func TestServerIsRefusedWithTheSettingToChange(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args             []string
		leases, counters string // the advice; empty if the server is accepted
	}{
		"durable":              {},
		"evicts expiring keys": {args: []string{"--maxmemory-policy", "volatile-lru"}},
		"syncs each second":    {args: []string{"--appendfsync", "everysec"}},
		"no log and no CONFIG": {[]string{"--appendonly", "no", "--rename-command", "CONFIG", ""}, "", "appendonly yes"},
		"evicts any key":       {[]string{"--maxmemory-policy", "allkeys-lru"}, "maxmemory-policy noeviction", "maxmemory-policy noeviction"},
	} {
		t.Run(name, func(t *testing.T) {
			client := connect(t, testdb.StartRedis(t, c.args...).Addr)
			for need, advice := range map[durable.Need]string{durable.Unchecked: "", durable.Leases: c.leases, durable.Counters: c.counters} {
				if err := meet(t, need, client, "key"); advice != "" {
					wantRefusal(t, err, advice)
				} else if err != nil {
					t.Error(err)
				}
			}
		})
	}
}

// A Redis that is killed during its first rewrite restarts with nothing.
func TestCountersWaitForTheFirstAppendOnlyFile(t *testing.T) {
	t.Parallel()
	ctx, client := t.Context(), connect(t, testdb.StartRedis(t, "--appendonly", "no", "--rdb-key-save-delay", "1000000").Addr)
	client.Set(ctx, "slow to save", 1, 0)
	client.ConfigSet(ctx, "appendonly", "yes")
	if err := meet(t, durable.Counters, client, "key"); !redis.HasErrorPrefix(err, "TRYAGAIN the first rewrite") {
		t.Errorf("during the first rewrite: %v", err)
	}
	testdb.Await(t, "the first rewrite to end", func() bool { return meet(t, durable.Counters, client, "key") == nil })

	// A later rewrite has the old file to fall back on.
	if err := errors.Join(client.BgRewriteAOF(ctx).Err(), meet(t, durable.Counters, client, "key")); err != nil {
		t.Error(err)
	}
}

func TestReplicaAndDeadServerAreFailuresAndNotRefusals(t *testing.T) {
	t.Parallel()
	master := testdb.StartRedis(t)
	host, port, _ := strings.Cut(master.Addr, ":")
	replica := testdb.StartRedis(t, "--replicaof", host, port)
	master.Kill()
	for addr, cause := range map[string]string{replica.Addr: "replica", master.Addr: "refused"} {
		if err := meet(t, durable.Leases, connect(t, addr), "key"); err == nil || errors.Is(err, health.ErrNotDurable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want a failure that says %q", err, cause)
		}
	}
}

func TestRingIsRefusedInsideAnyWrapper(t *testing.T) {
	ring := redis.NewRing(&redis.RingOptions{})
	defer ring.Close()
	type embeds struct{ *redis.Ring }
	type hides struct{ redis.UniversalClient }
	for _, client := range []redis.UniversalClient{ring, embeds{ring}, hides{ring}, &hides{hides{embeds{ring}}}} {
		wantRefusal(t, durable.CheckClient(client), "Ring")
	}
	if err := durable.CheckClient(hides{connect(t, testdb.StartRedis(t).Addr)}); err != nil {
		t.Errorf("a wrapped Client: %v", err)
	}
}

func TestClusterMasterWithTheKeyIsCheckedUnderTheManualsACL(t *testing.T) {
	t.Parallel()
	masters := testdb.StartRedisCluster(t)
	for _, master := range masters {
		err := connect(t, master.Addr).Do(t.Context(), "ACL", "SETUSER", "firn", "on", ">secret", "~firn:*",
			"+eval", "+info", "+time", "+@hash", "+cluster|slots", "+command").Err()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{masters[0].Addr}, Username: "firn", Password: "secret"})
	defer cluster.Close()
	for i, key := range []string{"firn:{b}", "firn:{a}"} {
		if err := meet(t, durable.Counters, cluster, key); err != nil {
			t.Fatal(err)
		}
		connect(t, masters[i].Addr).ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru")
		wantRefusal(t, meet(t, durable.Counters, cluster, key), "noeviction")
	}
}

func TestScriptSeesARestartAndItsTime(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t)
	client, script := connect(t, server.Addr), durable.NewScript(durable.Leases, "return {identity, started_ms()}")
	read := func() (identity string, started time.Time) {
		reply, err := script.Run(t.Context(), client, "key").Slice()
		if err != nil {
			t.Fatal(err)
		}
		return reply[0].(string), time.UnixMilli(reply[1].(int64))
	}
	first, _ := read()
	if again, _ := read(); len(first) != 40 || again != first {
		t.Errorf("one server has the identities %q and %q", first, again)
	}
	before := time.Now()
	server.Restart(t)
	if second, started := read(); second == first || started.Before(before) || time.Until(started) > 2*time.Second {
		t.Errorf("after a restart at %v, the identity is %q and the start %v; it was %q", before, second, started, first)
	}
}
