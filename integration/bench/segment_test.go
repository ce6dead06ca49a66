package bench

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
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

func segmentDrawer(b *testing.B, g *segment.Generator) drawer {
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

// share times b.N draws, split among goroutines.
func share(b *testing.B, goroutines int, draw drawer) {
	var running sync.WaitGroup
	b.ReportAllocs()
	b.ResetTimer()
	for range goroutines {
		running.Go(func() { draw(b.N / goroutines) })
	}
	running.Wait()
}

// The generator has the default options, on PostgreSQL. It is timed once its step
// has grown to the load.
func BenchmarkSegmentNext(b *testing.B) {
	warm := segmentDrawer(b, counted(b, testdb.Postgres))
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
		b.Run(fmt.Sprintf("goroutines=%d/impl=firn", goroutines), func(b *testing.B) { share(b, goroutines, warm) })
	}
}

func BenchmarkSegmentShapes(b *testing.B) {
	step := segment.WithStep(1 << 32)
	b.Run("remainder", func(b *testing.B) {
		share(b, 1, segmentDrawer(b, counted(b, testdb.SQLite, step, segment.WithRemainder(1, 2))))
	})
	b.Run("random", func(b *testing.B) {
		share(b, 1, segmentDrawer(b, counted(b, testdb.SQLite, step, segment.WithRandomBits(16))))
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
				share(b, goroutines, segmentDrawer(b, counted(b, kind, segment.WithoutCache())))
			})
		}
	}
}
