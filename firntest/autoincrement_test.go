package firntest_test

import (
	"math"
	"testing"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/sqltype"
)

func TestAutoIncrementContinuesAfterEachTablesLargestKey(t *testing.T) {
	ids := firntest.NewAutoIncrement()
	for i, row := range []struct {
		table        string
		preset, want sqltype.ID
	}{
		{"users", 0, 1}, {"users", 0, 2}, {"orders", 0, 1},
		{"users", 10, 10}, {"users", 5, 5}, {"users", 0, 11}, {"orders", 0, 2},
		{"tags", -3, -3}, {"tags", 0, 1}, {"tags", math.MaxInt64, math.MaxInt64},
	} {
		if got, err := ids.KeyFor(row.table, row.preset); got != row.want || err != nil {
			t.Errorf("row %d: got %d, %v; want %d", i, got, err, row.want)
		}
	}
	if key, err := ids.KeyFor("tags", 0); err == nil {
		t.Errorf("after the largest ID came %d", key)
	}
}
