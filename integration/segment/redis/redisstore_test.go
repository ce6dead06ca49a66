package redis_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
	"github.com/firnid/firn/sqltype"
)

// What every store does is tested in ../core.

func newStore(t *testing.T, client redis.UniversalClient, opts ...redisstore.Option) segment.Store {
	t.Helper()
	t.Cleanup(func() { client.Close() })
	store, err := redisstore.New(client, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func start(t *testing.T, args ...string) *redis.Client {
	t.Helper()
	return redis.NewClient(&redis.Options{Addr: testdb.StartRedis(t, args...).Addr})
}

func open(t *testing.T, store segment.Store, opts ...segment.Option) *segment.Generator {
	t.Helper()
	opts = append(opts, segment.WithoutCache(), segment.WithLogger(slog.New(slog.DiscardHandler)))
	g, err := segment.OpenStore(t.Context(), store, "orders", opts...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { g.Close() })
	return g
}

func wantNext(t *testing.T, g *segment.Generator, want sqltype.ID) {
	t.Helper()
	if id, err := g.Next(t.Context()); id != want {
		t.Fatalf("got %d, %v; want %d", id, err, want)
	}
}

func TestForgetfulRedisIsRefusedEvenAsOneOfSeveralMasters(t *testing.T) {
	t.Parallel()
	good, bad := newStore(t, start(t)), newStore(t, start(t, "--appendonly", "no"))
	open(t, good, segment.WithRemainder(0, 2))
	_, alone := segment.OpenStore(t.Context(), bad, "orders")
	_, among := segment.OpenMasters(t.Context(), []segment.Master{{Store: good}, {Store: bad, Remainder: 1}}, 2, "orders")
	for _, err := range []error{alone, among} {
		if !errors.Is(err, segment.ErrNotDurable) || !strings.Contains(err.Error(), "appendonly yes") {
			t.Errorf("got %v", err)
		}
	}
}

func TestSettingsAreCheckedAtEachWrite(t *testing.T) {
	t.Parallel()
	client := start(t)
	g := open(t, newStore(t, client))
	client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru")
	if _, err := g.Next(t.Context()); !errors.Is(err, segment.ErrNotDurable) {
		t.Errorf("got %v", err)
	}
}

func TestLostCounterIsRepaired(t *testing.T) {
	t.Parallel()
	client := start(t)
	g := open(t, newStore(t, client))
	wantNext(t, g, 1)
	client.HSet(t.Context(), "firn:segments", "last:orders", 0)
	wantNext(t, g, 1_000_002)
	client.FlushAll(t.Context())
	wantNext(t, g, 2_000_003)

	client.HSet(t.Context(), "firn:segments", "last:orders", -5)
	if _, err := g.Next(t.Context()); !errors.Is(err, segment.ErrMismatch) {
		t.Errorf("a negative counter gave %v", err)
	}
}

// A deafConn loses the next reply, once the server has sent it, while lose is set.
type deafConn struct {
	net.Conn
	lose *atomic.Bool
}

func (c deafConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if c.lose.Swap(false) {
		c.Close()
		return 0, io.EOF
	}
	return n, err
}

func TestClientsOwnRetryLeavesAGap(t *testing.T) {
	t.Parallel()
	var lose atomic.Bool
	g := open(t, newStore(t, redis.NewClient(&redis.Options{
		Addr: testdb.StartRedis(t).Addr,
		Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, network, addr)
			return deafConn{conn, &lose}, err
		},
	})))
	wantNext(t, g, 1)
	lose.Store(true)
	wantNext(t, g, 3)
}

func TestClusterKeepsPrefixesApart(t *testing.T) {
	t.Parallel()
	masters := testdb.StartRedisCluster(t)
	for _, prefix := range []string{"{a}", "{b}"} { // one on each master
		store := newStore(t, redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{masters[0].Addr}}), redisstore.WithPrefix(prefix))
		wantNext(t, open(t, store), 1)
		if counters, err := store.List(t.Context()); len(counters) != 1 || counters[0].Last != 1 {
			t.Errorf("listed %v, %v", counters, err)
		}
	}
}

func TestHashFromTheFirstReleaseStillOpens(t *testing.T) {
	t.Parallel()
	client := start(t)
	store := newStore(t, client)
	client.HSet(t.Context(), "firn:segments", "last:orders", "9007199254740993", "shape:orders", "v1 2 1 0")
	g := open(t, store, segment.WithRemainder(1, 2))
	wantNext(t, g, 9007199254740995)

	client.HSet(t.Context(), "firn:segments", "shape:orders", "v2 2 1 0")
	if _, err := g.Next(t.Context()); !errors.Is(err, segment.ErrMismatch) {
		t.Errorf("a later format gave %v", err)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	client := redis.NewClient(&redis.Options{Addr: "127.0.0.1:0"}) // never used
	defer client.Close()
	_, noClient := redisstore.New((*redis.Client)(nil))
	_, noOption := redisstore.New(client, nil)
	_, noPrefix := redisstore.New(client, redisstore.WithPrefix(" "))
	if noClient == nil || noOption == nil || noPrefix == nil {
		t.Errorf("got %v, %v and %v", noClient, noOption, noPrefix)
	}
}
