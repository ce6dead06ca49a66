// Package failover_test runs counters through real failovers, restores and clusters.
package failover_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
	"github.com/firnid/firn/sqltype"
)

const jump = 1_000_000

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	testdb.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A connector returns a store on new connections, as a new process would get it.
type connector func(*testing.T) segment.Store

func onSQL(d testdb.Database) connector {
	return func(t *testing.T) segment.Store {
		store, err := segment.NewSQLStore(d.Open(t))
		check(t, err)
		return store
	}
}

func onRedis(connect func(testing.TB) *redis.Client) connector {
	return func(t *testing.T) segment.Store {
		store, err := redisstore.New(connect(t))
		check(t, err)
		return store
	}
}

func redisAt(options redis.Options) connector {
	return onRedis(func(tb testing.TB) *redis.Client {
		options := options
		client := redis.NewClient(&options)
		tb.Cleanup(func() { client.Close() })
		return client
	})
}

// A tally is every ID that was issued from one counter.
type tally struct {
	name string
	opts []segment.Option

	mu  sync.Mutex
	ids []sqltype.ID
}

func (c *tally) add(ids ...sqltype.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ids = append(c.ids, ids...)
}

// count returns how many IDs were issued, how many are repeats, and the highest.
func (c *tally) count() (all, repeats int, highest sqltype.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	distinct := slices.Compact(slices.Sorted(slices.Values(c.ids)))
	return len(c.ids), len(c.ids) - len(distinct), slices.Max(append(distinct, 0))
}

// want checks that no ID repeats, and whether the counter has jumped.
func (c *tally) want(t *testing.T, jumped bool) {
	t.Helper()
	all, repeats, highest := c.count()
	t.Logf("%s: %d of %d IDs are repeats, and the highest is %d", c.name, repeats, all, highest)
	if repeats > 0 || highest > jump != jumped {
		t.Errorf("%s: want no repeat, and a jump: %v", c.name, jumped)
	}
}

func (c *tally) open(ctx context.Context, store segment.Store, opts ...segment.Option) (*segment.Generator, error) {
	return segment.OpenStore(ctx, store, c.name, slices.Concat([]segment.Option{segment.WithStep(20)}, c.opts, opts)...)
}

// runOnce is a process that starts, takes some IDs and stops.
func (c *tally) runOnce(t *testing.T, store segment.Store) {
	t.Helper()
	var g *segment.Generator
	testdb.Await(t, "the store to answer", func() bool {
		var err error
		if g, err = c.open(t.Context(), store); err != nil {
			t.Log(err)
		}
		return err == nil
	})
	p := c.run(t, g, 200)
	p.await(t, 1)
	p.stop()
}

// A process takes batches of IDs until it is stopped.
type process struct {
	batches atomic.Int64
	stop    func()
}

func (c *tally) start(t *testing.T, store segment.Store, opts ...segment.Option) *process {
	t.Helper()
	g, err := c.open(t.Context(), store, opts...)
	check(t, err)
	return c.run(t, g, 5)
}

func (c *tally) run(t *testing.T, g *segment.Generator, batch int) *process {
	ctx, cancel := context.WithCancel(t.Context())
	p, done := new(process), make(chan struct{})
	go func() {
		defer close(done)
		for ids := make([]sqltype.ID, batch); ctx.Err() == nil; time.Sleep(time.Duration(batch) * time.Millisecond / 2) {
			if err := g.Fill(ctx, ids); err == nil {
				c.add(ids...)
				p.batches.Add(1)
			} else if ctx.Err() == nil && !errors.Is(err, segment.ErrUnavailable) {
				t.Error(err)
				return
			}
		}
	}()
	p.stop = sync.OnceFunc(func() {
		cancel()
		<-done
		g.Close()
	})
	t.Cleanup(p.stop)
	return p
}

// await waits until the process has taken n batches in all.
func (p *process) await(t *testing.T, n int64) {
	t.Helper()
	testdb.Await(t, "a process to take more IDs", func() bool { return p.batches.Load() >= n || t.Failed() })
}

func awaitProgress(t *testing.T, processes ...*process) {
	t.Helper()
	for _, p := range processes {
		p.await(t, p.batches.Load()+10)
	}
}
