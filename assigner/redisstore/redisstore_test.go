package redisstore_test

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/internal/testdb"
)

func connect(t *testing.T, addr string) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { client.Close() })
	return client
}

func open(t *testing.T, client redis.UniversalClient, opts ...redisstore.Option) assigner.Store {
	t.Helper()
	store, err := redisstore.New(t.Context(), client, opts...)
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
