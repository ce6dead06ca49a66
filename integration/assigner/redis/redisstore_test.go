package redis_test

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/integration/internal/kvtest"
	"github.com/firnid/firn/integration/internal/testdb"
)

var quiet = assigner.WithLogger(slog.New(slog.DiscardHandler))

func connect(t *testing.T, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: -1})
	t.Cleanup(func() { client.Close() })
	return client
}

func open(t *testing.T, client redis.UniversalClient, opts ...redisstore.Option) assigner.Store {
	t.Helper()
	store, err := redisstore.New(client, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestConformance(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t)
	storetest.Run(t, func(t *testing.T) assigner.Store { return open(t, connect(t, server.Addr)) })
}

func TestConformanceOnACluster(t *testing.T) {
	t.Parallel()
	masters := testdb.StartRedisCluster(t)
	storetest.Run(t, func(t *testing.T) assigner.Store {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{masters[0].Addr}, RouteRandomly: true})
		t.Cleanup(func() { client.Close() })
		return open(t, client)
	})
}

func TestOpensTheFirstFormat(t *testing.T) {
	client := connect(t, testdb.StartRedis(t).Addr)
	kvtest.OpensDump(t, open(t, client), func(name, value string) {
		key, field, _ := strings.Cut(name, " ")
		client.HSet(t.Context(), key, field, value)
	})
}

func TestCallsReturnWhenTheNetworkStalls(t *testing.T) {
	relay := testdb.NewRelay(t, testdb.StartRedis(t).Addr)
	kvtest.ReturnsWhenStalled(t, open(t, connect(t, relay.Addr)), relay)
}

func TestARedisThatEvictsIsRefusedAndLeftEmpty(t *testing.T) {
	t.Parallel()
	client := connect(t, testdb.StartRedis(t, "--maxmemory-policy", "allkeys-lru").Addr)
	_, err := assigner.OpenStore(t.Context(), open(t, client))
	if kvtest.WantError(t, err, "maxmemory-policy noeviction"); !errors.Is(err, assigner.ErrNotDurable) {
		t.Errorf("%v is not ErrNotDurable", err)
	}
	if keys := client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("the refused Redis has the keys %q", keys)
	}
}

func TestARedisThatStartsToEvictIsNotLeasedFromAgain(t *testing.T) {
	t.Parallel()
	client := connect(t, testdb.StartRedis(t).Addr)
	g, err := assigner.OpenStore(t.Context(), open(t, client), assigner.WithLease(2*time.Second), quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if err := client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err(); err != nil {
		t.Fatal(err)
	}
	testdb.Await(t, "a refusal", func() bool { return errors.Is(g.Status().Err, assigner.ErrNotDurable) })
}

func TestOnlyAWrapperThatHidesTheServerNeedsPersistence(t *testing.T) {
	t.Parallel()
	store := open(t, connect(t, testdb.StartRedis(t, "--appendonly", "no").Addr))
	_, err := assigner.OpenStore(t.Context(), struct{ assigner.Store }{store})
	if kvtest.WantError(t, err, "appendonly yes", "FailoverStore"); !errors.Is(err, assigner.ErrNotDurable) {
		t.Errorf("%v is not ErrNotDurable", err)
	}
	g, err := assigner.OpenStore(t.Context(), struct{ assigner.FailoverStore }{store.(assigner.FailoverStore)}, quiet)
	if err != nil {
		t.Fatal(err)
	}
	g.Close()
}

// The account has only the rights in the manual, and the keys of its prefix.
func TestTheManualsAccountWorks(t *testing.T) {
	t.Parallel()
	account := []any{"ACL", "SETUSER", "ids", "on", ">secret", "~shop:ids:*", "+eval", "+info", "+time", "+@hash"}
	for name, cluster := range map[string]bool{"one server": false, "a cluster": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var servers []*testdb.Process
			rights := account
			if cluster {
				masters := testdb.StartRedisCluster(t)
				servers, rights = masters[:], slices.Concat(account, []any{"+cluster|slots", "+command"})
			} else {
				servers = append(servers, testdb.StartRedis(t))
			}
			options := &redis.UniversalOptions{Username: "ids", Password: "secret"}
			for _, server := range servers {
				if err := connect(t, server.Addr).Do(t.Context(), rights...).Err(); err != nil {
					t.Fatal(err)
				}
				options.Addrs = append(options.Addrs, server.Addr)
			}
			client := redis.NewUniversalClient(options)
			defer client.Close()
			g, err := assigner.OpenStore(t.Context(), open(t, client, redisstore.WithPrefix(" shop:ids:\n")), quiet)
			if err == nil {
				err = g.Close()
			}
			var keys []string
			for _, server := range servers {
				keys = append(keys, connect(t, server.Addr).Keys(t.Context(), "*").Val()...)
			}
			slices.Sort(keys)
			if err != nil || !slices.Equal(keys, []string{"shop:ids:{workers}: fence default 37a8eec1ce19687d", "shop:ids:{workers}:default"}) {
				t.Errorf("got the keys %q and the error %v", keys, err)
			}
		})
	}
}

func TestADamagedRecordIsAnErrorAndIsKept(t *testing.T) {
	const key = "firn:{workers}:a"
	ctx, client := t.Context(), connect(t, testdb.StartRedis(t).Addr)
	store := open(t, client)
	for _, text := range []string{
		"", "null", "{}", "7", `{"worker":7,"owner":"","until":1`,
		`{"worker":7,"owner":""}`, `{"worker":7,"until":0}`, `{"owner":"","until":0}`,
		`{"worker":7,"owner":"","until":null}`, `{"worker":7,"owner":"","until":1e+14}`, `{"worker":8,"owner":"","until":0}`,
	} {
		client.HSet(ctx, key, "7", text)
		_, _, getErr := store.Get(ctx, "a", 7)
		_, listErr := store.List(ctx, "a")
		_, swapErr := store.Swap(ctx, "a", assigner.Record{Worker: 7}, assigner.Record{Worker: 7, Owner: "A", Until: 1})
		for _, err := range []error{getErr, listErr, swapErr} {
			kvtest.WantError(t, err, `worker 7 in namespace "a" is damaged`)
		}
		if got := client.HGet(ctx, key, "7").Val(); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}

	// A record that an editor has reformatted, or a later release extended, is sound.
	client.HSet(ctx, key, "7", "{\r\n  \"until\": 5, \"owner\": \"\", \"worker\": 7, \"new\": 1\r\n}\r\n", "07", "a copy", "note", "x")
	swapped, err := store.Swap(ctx, "a", assigner.Record{Worker: 7, Until: 5}, assigner.Record{Worker: 7, Owner: "A", Until: 9})
	if records, listErr := store.List(ctx, "a"); !swapped || len(records) != 1 || errors.Join(err, listErr) != nil {
		t.Errorf("Swap returned %t, %v, and List %+v, %v", swapped, err, records, listErr)
	}
}

func TestBadArgumentsAreRefused(t *testing.T) {
	for _, client := range []redis.UniversalClient{nil, (*redis.Client)(nil), (*redis.ClusterClient)(nil)} {
		_, err := redisstore.New(client)
		kvtest.WantError(t, err, "client is nil")
	}
	_, err := redisstore.New(new(redis.Client), nil)
	kvtest.WantError(t, err, "Option is nil")
	_, err = redisstore.New(new(redis.Client), redisstore.WithPrefix(" "))
	kvtest.WantError(t, err, "prefix", "empty")
}
