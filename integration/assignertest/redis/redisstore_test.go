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

func TestAForgetfulRedisIsRefusedAndLeftEmpty(t *testing.T) {
	t.Parallel()
	client := connect(t, testdb.StartRedis(t, "--appendonly", "no", "--maxmemory-policy", "allkeys-lru").Addr)
	_, err := assigner.OpenStore(t.Context(), open(t, client))
	kvtest.WantError(t, err, "appendonly yes", "maxmemory-policy noeviction")
	if stats := client.Info(t.Context(), "commandstats").Val(); !errors.Is(err, assigner.ErrNotDurable) || !strings.Contains(stats, "config|get:calls=1,") {
		t.Errorf("want ErrNotDurable after one check; got %v after\n%s", err, stats)
	}
	if keys := client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
		t.Errorf("the refused Redis has the keys %q", keys)
	}
}

func TestARedisThatForgetsAndStaysForgetfulIsNotLeasedFromAgain(t *testing.T) {
	t.Parallel()
	client := connect(t, testdb.StartRedis(t).Addr)
	g, err := assigner.OpenStore(t.Context(), open(t, client), assigner.WithLease(2*time.Second), assigner.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	if err := errors.Join(client.ConfigSet(t.Context(), "appendonly", "no").Err(), client.FlushAll(t.Context()).Err()); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !errors.Is(g.Status().Err, assigner.ErrNotDurable); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the status is %+v; want a refusal", g.Status())
		}
	}
}

// The account may touch only its prefix, and may not read CONFIG.
func TestAPrefixKeepsToAnAccountsKeys(t *testing.T) {
	server := testdb.StartRedis(t, "--user", "ids", "on", ">secret", "~shop:ids:*", "+eval", "+evalsha", "+info", "+time", "+@hash")
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Username: "ids", Password: "secret"})
	defer client.Close()
	g, err := assigner.OpenStore(t.Context(), open(t, client, redisstore.WithPrefix(" shop:ids:\n")))
	if err == nil {
		err = g.Close()
	}
	keys := connect(t, server.Addr).Keys(t.Context(), "*").Val()
	if err != nil || !slices.Equal(keys, []string{"shop:ids:{workers}:default"}) {
		t.Errorf("got the keys %q and the error %v", keys, err)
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
