//go:build go1.25

package assigner

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func (r *rig) reservePast(from, to time.Time) (*Past, error) {
	return StoreReservePast(r.t.Context(), r.store, from, to, WithLayout(r.layout))
}

func daysAgo(n int) time.Time { return time.Now().AddDate(0, 0, -n) }

func TestAMillionRowsWithOneTimeGetIncreasingIDs(t *testing.T) {
	for _, layout := range []snowflake.Layout{snowflake.Twitter(), snowflake.JavaScriptSafe(), snowflake.Sonyflake()} {
		withRig(t, func(t *testing.T, r *rig) {
			layout.Epoch = r.layout.Epoch
			r.layout = layout
			at := daysAgo(1)
			past, err := r.reservePast(at, at)
			if err != nil {
				t.Fatal(err)
			}
			var last sqltype.ID
			for n := 0; ; n++ {
				id, err := past.At(at)
				if err != nil && n >= 1e6 && strings.Contains(err.Error(), "used up") {
					break
				} else if err != nil || id <= last || n == 0 && !layout.Decode(id).Time.Equal(at) {
					t.Fatalf("in %v, row %d got %d, %v after %d", layout, n, id, err, last)
				}
				last = id
			}
			parts := layout.Decode(last)
			if until := r.records[recordKey{"default", parts.Worker}].Until; tickAt(layout, parts.Time) > until {
				t.Errorf("the last ID is %+v, after the record's end at %d", parts, until)
			}
		})
	}
}

// Each ID must be on the first tick from its time on that was not full.
func TestTimesInAnyOrderGetTheEarliestFreeTick(t *testing.T) {
	for seed := range uint64(50) {
		withRig(t, func(t *testing.T, r *rig) {
			random := rand.New(rand.NewPCG(seed, 0))
			r.layout.SequenceBits, r.layout.WorkerLast = random.IntN(4), seed%2 == 0
			from, lastSequence := r.layout.Epoch.Add(time.Duration(seed%3)*time.Millisecond), 1<<r.layout.SequenceBits-1
			past, err := r.reservePast(from, from.Add(time.Second))
			if err != nil {
				t.Fatal(err)
			}
			seen, full := map[sqltype.ID]bool{0: true}, map[int64]bool{0: true}
			for range 2000 {
				at := from.Add(time.Duration(random.Int64N(int64(time.Second) >> (seed % 8))))
				want := tickAt(r.layout, at)
				for full[want] {
					want++
				}
				id, err := past.At(at)
				parts := r.layout.Decode(id)
				if err != nil || seen[id] || tickAt(r.layout, parts.Time) != want {
					t.Fatalf("seed %d: got %+v, %v; want a new ID on tick %d", seed, parts, err, want)
				}
				seen[id], full[want] = true, parts.Sequence == lastSequence
			}
		})
	}
}

func TestPastIDsSpreadOverShardsAndCostNoAllocation(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		at := daysAgo(2)
		past, _ := r.reservePast(at, daysAgo(1))
		var shards [4]int
		for i := range 1000 {
			id, _ := past.At(at.Add(time.Duration(i) * time.Second))
			shards[id%4]++
		}
		if allocs := testing.AllocsPerRun(1000, func() { _, _ = past.At(at) }); slices.Min(shards[:]) < 200 || allocs > 0 {
			t.Errorf("the shards have %v IDs, and a call makes %v allocations", shards, allocs)
		}
	})
}

func TestBadPeriodsAndTimesAreErrors(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		for _, c := range []struct {
			from, to time.Time
			want     string
		}{
			{daysAgo(1), daysAgo(2), "ends before it begins"},
			{daysAgo(400), daysAgo(1), "is outside"},
			{time.Time{}, time.Time{}, "is outside"},
			{daysAgo(1), daysAgo(-40_000), "is outside"},
			{daysAgo(1), daysAgo(-1), "is not over"},
		} {
			if _, err := r.reservePast(c.from, c.to); err == nil || !strings.Contains(err.Error(), c.want) || len(r.records) > 0 {
				t.Errorf("from %v to %v: got %v, want %q and no record", c.from, c.to, err, c.want)
			}
		}
		past, _ := r.reservePast(daysAgo(2), daysAgo(1))
		for _, at := range []time.Time{{}, daysAgo(2).Add(-1), daysAgo(1).Add(1)} {
			if id, err := past.At(at); err == nil || id != 0 {
				t.Errorf("At(%v) = %d, %v", at, id, err)
			}
		}
		if id, err := new(Past).At(time.Time{}); err == nil {
			t.Errorf("the zero Past gave %d", id)
		}
	})
}

func TestGeneratorsLeaveASixteenthOfTheWorkersForThePast(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.layout.WorkerBits = 6
		var running []*Generator
		for range 60 {
			running = append(running, r.open())
			r.wantFresh(running[len(running)-1])
		}
		for _, g := range running {
			g.Close()
		}
		time.Sleep(time.Second)
		for range 100 {
			g := r.open()
			r.wantFresh(g)
			g.Close()
		}
		var workers []int
		for range 4 {
			past, err := r.reservePast(daysAgo(9), daysAgo(8))
			if err != nil {
				t.Fatal(err)
			}
			id, _ := past.At(daysAgo(9))
			workers = append(workers, r.layout.Decode(id).Worker)
		}
		_, err := r.reservePast(daysAgo(9), daysAgo(8))
		if !slices.Equal(workers, []int{63, 62, 1, 0}) || !errors.Is(err, ErrNoFreeWorker) || !strings.Contains(err.Error(), "start the period later") {
			t.Errorf("imports got the workers %v, and then %v", workers, err)
		}
		if _, err := r.reservePast(daysAgo(7), daysAgo(6)); err != nil {
			t.Errorf("a later period: %v", err)
		}
		for range 64 { // They are there for generators too, when all others are held.
			r.open()
		}
	})
}
