package bench

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/remote"
	"github.com/firnid/firn/sqltype"
)

// counted returns a generator on a real database, with the timer reset.
func counted(b *testing.B, kind testdb.Kind, opts ...segment.Option) *segment.Generator {
	b.Helper()
	g, err := segment.Open(b.Context(), testdb.New(b, kind).Open(b), "orders", opts...)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { g.Close() })
	b.ResetTimer()
	return g
}

func segmentTaker(b *testing.B, g *segment.Generator) taker {
	ctx := b.Context()
	return func(n int) {
		for range n {
			if _, err := g.Next(ctx); err != nil {
				b.Error(err)
				return
			}
		}
	}
}

// share times b.N calls, split among goroutines.
func share(b *testing.B, goroutines int, take taker) {
	var running sync.WaitGroup
	b.ReportAllocs()
	b.ResetTimer()
	for range goroutines {
		running.Go(func() { take(b.N / goroutines) })
	}
	running.Wait()
}

// The generator has the default options, on PostgreSQL.
func BenchmarkSegmentNext(b *testing.B) { besideAtomic(b, counted(b, testdb.Postgres)) }

// The client has the default options, and fetches from "firn serve".
func BenchmarkSegmentRemote(b *testing.B) {
	g, err := remote.Open(b.Context(), []string{buildCommand(b).on(b).serve(b)}, "orders")
	if err != nil {
		b.Fatal(err)
	}
	defer g.Close()
	besideAtomic(b, g)
}

// besideAtomic times g once its step has grown to the load, and reports how long its
// callers waited for the store.
func besideAtomic(b *testing.B, g *segment.Generator) {
	warm := segmentTaker(b, g)
	warm(100_000_000)
	for _, goroutines := range []int{1, 2} {
		b.Run(fmt.Sprintf("goroutines=%d/impl=atomic", goroutines), func(b *testing.B) {
			counter := new(struct {
				atomic.Int64
				_ [120]byte
			})
			share(b, goroutines, func(n int) {
				for range n {
					counter.Add(1)
				}
			})
		})
		b.Run(fmt.Sprintf("goroutines=%d/impl=firn", goroutines), func(b *testing.B) {
			before := g.Status().Waited
			share(b, goroutines, warm)
			b.ReportMetric((g.Status().Waited - before).Seconds(), "waited-s")
		})
	}
}

func BenchmarkSegmentShapes(b *testing.B) {
	step := segment.WithStep(1 << 32)
	b.Run("remainder", func(b *testing.B) {
		share(b, 1, segmentTaker(b, counted(b, testdb.SQLite, step, segment.WithRemainder(1, 2))))
	})
	b.Run("daily", func(b *testing.B) {
		share(b, 1, segmentTaker(b, counted(b, testdb.SQLite, step, segment.WithDaily(time.UTC, 10))))
	})
	b.Run("random", func(b *testing.B) {
		share(b, 1, segmentTaker(b, counted(b, testdb.SQLite, step, segment.WithRandomBits(16))))
	})
}

// One op is one ID.
func BenchmarkSegmentFill(b *testing.B) {
	for _, size := range []int{10, 1000} {
		b.Run(fmt.Sprint("size=", size), func(b *testing.B) {
			dst, ctx := make([]sqltype.ID, size), b.Context()
			g := counted(b, testdb.SQLite, segment.WithStep(1<<32))
			for i := 0; i < b.N; i += size {
				if err := g.Fill(ctx, dst); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkSegmentUncached(b *testing.B) {
	for _, kind := range testdb.Kinds {
		for _, goroutines := range []int{1, 64} {
			b.Run(fmt.Sprintf("db=%s/goroutines=%d", kind, goroutines), func(b *testing.B) {
				share(b, goroutines, segmentTaker(b, counted(b, kind, segment.WithoutCache())))
			})
		}
	}
}
