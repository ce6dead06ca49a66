package firntest_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/sqltype"
)

func ExampleNewCounter() {
	ctx := context.Background()
	ids := firntest.NewCounter(100)

	first, _ := ids.Next(ctx)
	rest := make([]sqltype.ID, 3)
	_ = ids.Fill(ctx, rest)

	fmt.Println(first, rest)
	// Output: 100 [101 102 103]
}

func TestCounterNeverIssuesZero(t *testing.T) {
	for _, c := range []*firntest.Counter{{}, firntest.NewCounter(0), firntest.NewCounter(math.MinInt64)} {
		if id, err := c.Next(t.Context()); id != 1 || err != nil {
			t.Errorf("Next = %d, %v; want 1", id, err)
		}
	}
}

func TestCounterStopsAtTheLargestID(t *testing.T) {
	c := firntest.NewCounter(math.MaxInt64)
	if id, err := c.Next(t.Context()); id != math.MaxInt64 || err != nil {
		t.Fatalf("Next = %d, %v; want the largest ID", id, err)
	}
	if id, err := c.Next(t.Context()); err == nil {
		t.Fatalf("Next = %d; want an error", id)
	}
}
