package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

// One op is one ID, for one of so many distinct times. The peer counts them in a map.
func BenchmarkPastAt(b *testing.B) {
	from := time.Now().AddDate(-1, 0, 0)
	for _, times := range []int{1, 100_000, 1_000_000} {
		second := func(i int) int { return i * 7919 % times }
		b.Run(fmt.Sprintf("times=%d/impl=map", times), func(b *testing.B) {
			counts := map[int64]int64{}
			for i := 0; b.Loop(); i++ {
				counts[from.Add(time.Duration(second(i))*time.Second).UnixMilli()]++
			}
		})
		b.Run(fmt.Sprintf("times=%d/impl=firn", times), func(b *testing.B) {
			past, err := assigner.ReservePast(b.Context(), testdb.New(b, testdb.SQLite).Open(b), from, time.Now())
			for i := 0; err == nil && b.Loop(); i++ {
				_, err = past.At(from.Add(time.Duration(second(i)) * time.Second))
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
