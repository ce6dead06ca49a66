package bench

import (
	"cmp"
	"context"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/assigner/zkstore"
	"github.com/firnid/firn/integration/internal/testdb"
)

// An opener opens generators on one store.
type opener func(context.Context, ...assigner.Option) (*assigner.Generator, error)

var leaseStores = []struct {
	name  string
	start func(testing.TB) opener
}{
	{"sqlite", onSQL(testdb.SQLite)},
	{"mysql", onSQL(testdb.MySQL)},
	{"mariadb", onSQL(testdb.MariaDB)},
	{"postgres", onSQL(testdb.Postgres)},
	{"redis", onRedis},
	{"zookeeper", onZooKeeper},
}

// onSQL shares one pool, since no server takes a thousand connections by default.
func onSQL(kind testdb.Kind) func(testing.TB) opener {
	conns := 32
	if kind == testdb.SQLite {
		conns = 1 // It has one writer at a time.
	}
	return func(tb testing.TB) opener {
		db := testdb.New(tb, kind).Open(tb)
		db.SetMaxOpenConns(conns)
		db.SetMaxIdleConns(conns)
		return func(ctx context.Context, opts ...assigner.Option) (*assigner.Generator, error) {
			return assigner.Open(ctx, db, opts...)
		}
	}
}

func onRedis(tb testing.TB) opener {
	client := redis.NewClient(&redis.Options{Addr: testdb.StartRedis(tb).Addr})
	tb.Cleanup(func() { client.Close() })
	store, err := redisstore.New(client)
	return onStore(tb, store, err)
}

func onZooKeeper(tb testing.TB) opener {
	conn, _, err := zk.Connect([]string{testdb.StartZooKeeper(tb).Addr}, 30*time.Second, zk.WithLogInfo(false))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(conn.Close)
	store, err := zkstore.New(tb.Context(), conn, "/firn")
	return onStore(tb, store, err)
}

func onStore(tb testing.TB, store assigner.Store, err error) opener {
	if err != nil {
		tb.Fatal(err)
	}
	return func(ctx context.Context, opts ...assigner.Option) (*assigner.Generator, error) {
		return assigner.OpenStore(ctx, store, opts...)
	}
}

func BenchmarkOpenAndClose(b *testing.B) {
	for _, s := range leaseStores {
		b.Run("store="+s.name, func(b *testing.B) {
			open := s.start(b)
			for b.Loop() {
				g, err := open(b.Context())
				if err == nil {
					err = g.Close()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkOpenTogether times 1,000 generators, on 1,024 workers that have no
// records yet, from their common start until the last has its lease.
func BenchmarkOpenTogether(b *testing.B) {
	for _, s := range leaseStores {
		b.Run("store="+s.name, func(b *testing.B) {
			open := s.start(b)
			for b.Loop() {
				generators := openTogether(b, open, assigner.WithNamespace(time.Now().String()))
				b.StopTimer()
				closeAll(b, generators)
				b.StartTimer()
			}
		})
	}
}

func TestAThousandGeneratorsGetDistinctWorkers(t *testing.T) {
	// The long lease keeps a slow machine from passing a worker on.
	closeAll(t, openTogether(t, onSQL(testdb.MariaDB)(t), assigner.WithLease(time.Hour)))
}

func openTogether(tb testing.TB, open opener, opts ...assigner.Option) []*assigner.Generator {
	const n = 1000
	generators, errs := make([]*assigner.Generator, n), make([]error, n)
	ctx, cancel := context.WithTimeout(tb.Context(), 3*time.Minute) // or Open could wait out a long lease
	defer cancel()
	var opening sync.WaitGroup
	for i := range n {
		opening.Go(func() { generators[i], errs[i] = open(ctx, opts...) })
	}
	opening.Wait()

	workers := map[int]bool{}
	for _, g := range generators {
		if g != nil {
			workers[g.Status().Worker] = true
		}
	}
	if len(workers) != n {
		tb.Errorf("%d generators got %d workers; the first error is %v", n, len(workers), cmp.Or(errs...))
	}
	return generators
}

func closeAll(tb testing.TB, generators []*assigner.Generator) {
	for _, g := range generators {
		if g == nil {
			continue
		}
		if err := g.Close(); err != nil {
			tb.Error(err)
		}
	}
}
