package assigner_test

import (
	"slices"
	"testing"

	"github.com/sony/sonyflake"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestSonyflakeReadsIDsOfItsLayout(t *testing.T) {
	t.Parallel()
	const worker = 517
	layout := snowflake.Sonyflake()
	fixed, err := assigner.OpenFixed(worker, assigner.WithLayout(layout))
	if err != nil {
		t.Fatal(err)
	}
	defer fixed.Close()
	leased := open(t, testdb.New(t, testdb.SQLite).Open(t), assigner.WithLayout(layout), assigner.WithWorkers(worker, worker))

	for _, g := range []*assigner.Generator{fixed, leased} {
		ids := make([]sqltype.ID, 1000)
		if err := g.Fill(t.Context(), ids); err != nil {
			t.Fatal(err)
		}
		for range 1000 {
			ids = append(ids, next(t, g))
		}
		if !slices.IsSorted(ids) || len(slices.Compact(slices.Clone(ids))) != len(ids) {
			t.Error("the IDs do not increase")
		}
		for _, id := range ids {
			theirs, ours := sonyflake.Decompose(uint64(id)), layout.Decode(id)
			if at := layout.Epoch.Add(sonyflake.ElapsedTime(uint64(id))); theirs["machine-id"] != worker ||
				theirs["sequence"] != uint64(ours.Sequence) || !at.Equal(ours.Time) {
				t.Fatalf("sonyflake reads %d as %v, and Firn as %+v", id, theirs, ours)
			}
		}
	}
}
