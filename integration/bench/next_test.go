package bench

import (
	"fmt"
	"syscall"
	"testing"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"github.com/google/uuid"
	"github.com/sony/sonyflake"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// wide has 21 sequence bits, so that the code is the limit and not the layout.
func wide() snowflake.Layout {
	l := snowflake.Twitter()
	l.WorkerBits, l.SequenceBits = 1, 21
	return l
}

// leased returns a generator with a real lease on a SQLite file.
func leased(b *testing.B, layout snowflake.Layout) *assigner.Generator {
	b.Helper()
	g, err := assigner.Open(b.Context(), testdb.New(b, testdb.SQLite).Open(b), assigner.WithLayout(layout))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { g.Close() })
	return g
}

func peerNode(tb testing.TB, layout snowflake.Layout) *bwmarrin.Node {
	tb.Helper()
	bwmarrin.NodeBits, bwmarrin.StepBits = uint8(layout.WorkerBits), uint8(layout.SequenceBits)
	node, err := bwmarrin.NewNode(1)
	if err != nil {
		tb.Fatal(err)
	}
	return node
}

// A taker takes n IDs, one call at a time.
type taker func(n int)

var snowflakes = []struct {
	name string
	open func(*testing.B, snowflake.Layout) taker
}{
	{"impl=bwmarrin", func(b *testing.B, l snowflake.Layout) taker {
		node := peerNode(b, l)
		return func(n int) {
			for range n {
				node.Generate()
			}
		}
	}},
	{"impl=firn", func(b *testing.B, l snowflake.Layout) taker {
		g, ctx := leased(b, l), b.Context()
		return func(n int) {
			for range n {
				if _, err := g.Next(ctx); err != nil {
					b.Error(err)
					return
				}
			}
		}
	}},
}

func BenchmarkNext(b *testing.B) {
	for _, goroutines := range []int{1, 2, 64} {
		for _, s := range snowflakes {
			b.Run(fmt.Sprintf("goroutines=%d/%s", goroutines, s.name), func(b *testing.B) {
				share(b, goroutines, s.open(b, wide()))
			})
		}
	}
}

// These have layouts of their own, and sonyflake's is its limit.
func BenchmarkNextElsewhere(b *testing.B) {
	b.Run("impl=uuidv7", func(b *testing.B) {
		for b.Loop() {
			uuid.Must(uuid.NewV7())
		}
	})
	b.Run("impl=sonyflake", func(b *testing.B) {
		s := sonyflake.NewSonyflake(sonyflake.Settings{MachineID: func() (uint16, error) { return 1, nil }})
		for b.Loop() {
			if _, err := s.NextID(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// One op is one ID. The layout has 22 sequence bits, since Fill can outrun 21.
func BenchmarkFill(b *testing.B) {
	layout := wide()
	layout.WorkerBits, layout.SequenceBits = 0, 22
	for _, size := range []int{10, 1000, 100_000} {
		dst := make([]sqltype.ID, size)
		b.Run(fmt.Sprintf("size=%d/impl=bwmarrin", size), func(b *testing.B) {
			node := peerNode(b, wide())
			for i := 0; i < b.N; i += size {
				for j := range dst {
					dst[j] = sqltype.ID(node.Generate())
				}
			}
		})
		b.Run(fmt.Sprintf("size=%d/impl=firn", size), func(b *testing.B) {
			g, ctx := leased(b, layout), b.Context()
			b.ResetTimer()
			for i := 0; i < b.N; i += size {
				if err := g.Fill(ctx, dst); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// One op is a million IDs on the default layout, from a generator that has rested.
func BenchmarkBurst(b *testing.B) {
	for _, s := range snowflakes {
		b.Run(s.name, func(b *testing.B) {
			take := s.open(b, snowflake.Twitter())
			var busy time.Duration
			for b.Loop() {
				time.Sleep(250 * time.Millisecond)
				start := time.Now()
				take(1_000_000)
				busy += time.Since(start)
			}
			b.ReportMetric(float64(busy)/float64(b.N), "ns/op")
		})
	}
}

// The default layout's ceiling is 4.096 million IDs a second.
func BenchmarkSustained(b *testing.B) {
	const chunk = 4_096_000
	for _, s := range snowflakes {
		b.Run(s.name, func(b *testing.B) {
			take := s.open(b, snowflake.Twitter())
			take(chunk + chunk/10) // Spend the lead.
			before := cpuTime(b)
			for b.Loop() {
				take(2 * chunk)
			}
			b.ReportMetric(100*float64(b.N)*2/b.Elapsed().Seconds(), "%ceiling")
			b.ReportMetric(100*float64(cpuTime(b)-before)/float64(b.Elapsed()), "%core")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// The median time of a call that comes after a rest of 4 ms, less the cost of timing it.
// Most of it is cache misses, whose cost can change threefold between two seconds. So
// the implementations take turns in one loop, and the sub-benchmarks only report it.
func BenchmarkQuietNext(b *testing.B) {
	takers := make([]taker, len(snowflakes))
	for i, s := range snowflakes {
		takers[i] = s.open(b, snowflake.Twitter())
	}
	took := make([][2][]time.Duration, len(takers)) // for no ID and for one
	for range 1000 {
		for i, take := range takers {
			for n := range took[i] {
				time.Sleep(time.Millisecond)
				start := time.Now()
				take(n)
				elapsed := time.Since(start)
				took[i][n] = append(took[i][n], elapsed)
			}
		}
	}
	for i, s := range snowflakes {
		b.Run(s.name, func(b *testing.B) { b.ReportMetric(median(took[i][1])-median(took[i][0]), "ns/op") })
	}
}

// The time of a call at rates between quiet and flat out, where a fast path
// can cost more than it saves. Calls come in a clump each millisecond.
func BenchmarkModerateNext(b *testing.B) {
	for _, calls := range []int{10, 100, 1000} {
		for _, s := range snowflakes {
			b.Run(fmt.Sprintf("per-ms=%d/%s", calls, s.name), func(b *testing.B) {
				take := s.open(b, snowflake.Twitter())
				var took []time.Duration
				for b.Loop() {
					time.Sleep(time.Millisecond)
					start := time.Now()
					take(calls)
					took = append(took, time.Since(start))
				}
				b.ReportMetric(median(took)/float64(calls), "ns/op")
			})
		}
	}
}
