package snowflake_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func ExampleLayout_Decode() {
	parts := snowflake.Twitter().Decode(2139262887754630731)
	fmt.Println(parts.Time, parts.Worker, parts.Sequence)
	// Output: 2027-01-02 07:29:52.68 +0000 UTC 168 1611
}

func ExampleLayout_MinID() {
	layout := snowflake.Twitter()
	day := time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC)
	from, to := layout.MinID(day), layout.MinID(day.AddDate(0, 0, 1))
	fmt.Printf("WHERE id >= %d AND id < %d\n", from, to)
	// Output: WHERE id >= 2138787284382646272 AND id < 2139149672248246272
}

func TestPresets(t *testing.T) {
	for _, c := range []struct {
		layout    snowflake.Layout
		end       string
		perSecond float64
		afterLast sqltype.ID
	}{
		{snowflake.Twitter(), "2080-07-10", 4_096_000, math.MaxInt64},
		{snowflake.JavaScriptSafe(), "2112-02-09", 25_600, 1 << 53},
		{snowflake.UIDGenerator(time.UnixMilli(1463673600000)), "2024-11-20", 8192, math.MaxInt64},
		{snowflake.Sonyflake(), "2188-11-16", 25_600, math.MaxInt64},
		{snowflake.Discord(), "2084-09-06", 4_096_000, math.MaxInt64},
	} {
		l := c.layout
		end, after := l.End().Format(time.DateOnly), l.MinID(l.End().AddDate(1000, 0, 0))
		if l.Validate() != nil || end != c.end || l.PerSecond() != c.perSecond || after != c.afterLast {
			t.Errorf("%v ends on %s at ID %d and gives %v a second: %v", l, end, after, l.PerSecond(), l.Validate())
		}
	}
}

func TestAnImpossibleLayoutIsAnErrorAndNeverAPanic(t *testing.T) {
	for _, c := range []struct {
		want  string
		spoil func(*snowflake.Layout)
	}{
		{"set Epoch", func(l *snowflake.Layout) { l.Epoch = time.Time{} }},
		{"set Epoch", func(l *snowflake.Layout) { l.Epoch = time.Unix(1288834974657, 0) }}, // milliseconds as seconds
		{"0s ticks", func(l *snowflake.Layout) { l.Tick = 0 }},
		{"1ns ticks", func(l *snowflake.Layout) { l.Tick = 1 }},
		{"1h0m0s ticks", func(l *snowflake.Layout) { l.Tick = time.Hour }},
		{"one time bit", func(l *snowflake.Layout) { l.TimeBits = 0 }},
		{"41/0/-1/12", func(l *snowflake.Layout) { l.WorkerBits = -1 }},
		{"more than 64", func(l *snowflake.Layout) { l.DatacenterBits = 2 }},
		{"more than 64", func(l *snowflake.Layout) { l.WorkerBits, l.SequenceBits = math.MaxInt, math.MaxInt }},
		{"at most 30", func(l *snowflake.Layout) { l.TimeBits, l.SequenceBits = 20, 31 }},
	} {
		l := snowflake.Twitter()
		c.spoil(&l)
		if err := l.Validate(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v: got %v; want %q", l, err, c.want)
		}
		if l.Decode(1<<40) != (snowflake.Parts{}) || !l.End().IsZero() || l.MinID(time.Now()) != 0 || l.PerSecond() != 0 {
			t.Errorf("%v gives values other than zero", l)
		}
	}
}

func TestDecodeAndMinIDAgreeOnAnyLayout(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// field favours the two ends of its range.
	field := func(bits int) int64 { return []int64{0, 1<<bits - 1, random.Int64N(1 << bits)}[random.IntN(3)] }
	for range 5000 {
		l := snowflake.Layout{
			Epoch: time.Unix(0, random.Int64N(5e18)-1e18), Tick: time.Duration(1e6 + random.Int64N(59e9)),
			DatacenterBits: random.IntN(9), WorkerBits: random.IntN(23), SequenceBits: random.IntN(31),
			WorkerLast: random.IntN(2) == 0,
		}
		shift := l.DatacenterBits + l.WorkerBits + l.SequenceBits
		l.TimeBits = 1 + random.IntN(min(53, 64-shift))
		tick, datacenter, worker, sequence := field(min(l.TimeBits, 63-shift)), field(l.DatacenterBits), field(l.WorkerBits), field(l.SequenceBits)
		first, node := sqltype.ID(tick<<shift), datacenter<<l.WorkerBits|worker
		id := first | sqltype.ID(node<<l.SequenceBits|sequence)
		if l.WorkerLast {
			id = first | sqltype.ID(sequence<<(shift-l.SequenceBits)|node)
		}

		p := l.Decode(id)
		if p != (snowflake.Parts{Time: p.Time, Datacenter: int(datacenter), Worker: int(worker), Sequence: int(sequence)}) {
			t.Fatalf("%v: Decode(%d) = %+v", l, id, p)
		}
		if tick < math.MaxInt64/int64(l.Tick) && !p.Time.Equal(l.Epoch.Add(time.Duration(tick)*l.Tick)) || !p.Time.Before(l.End()) {
			t.Fatalf("%v: tick %d is at %v, and the end at %v", l, tick, p.Time, l.End())
		}
		if l.MinID(p.Time) != first || l.MinID(p.Time.Add(l.Tick-1)) != first || l.MinID(p.Time.Add(l.Tick)) < id ||
			tick > 0 && l.MinID(p.Time.Add(-1)) >= first {
			t.Fatalf("%v: MinID(%v) = %d; want %d for that tick alone", l, p.Time, l.MinID(p.Time), first)
		}
	}
}

func TestPresetsDecodePublishedIDs(t *testing.T) {
	for _, c := range []struct {
		layout snowflake.Layout
		id     sqltype.ID
		want   string
	}{
		// The example in Discord's API reference.
		{snowflake.Discord(), 175928847299117063, "{2016-04-30 11:18:25.796 +0000 UTC 1 0 7}"},
		// The example in Instagram's article on sharding: 1,387,263,000 ms, shard 1341, sequence 905.
		{snowflake.Instagram(), 1387263000<<23 | 1341<<10 | 905, "{2011-09-09 22:28:04.721 +0000 UTC 0 1341 905}"},
		// The example status in Mastodon's API reference, which was created in this second.
		{snowflake.Mastodon(), 103270115826048975, "{2019-12-08 03:48:33.849 +0000 UTC 0 0 40911}"},
	} {
		if got := fmt.Sprint(c.layout.Decode(c.id)); got != c.want {
			t.Errorf("%v decodes %d as %s; want %s", c.layout, c.id, got, c.want)
		}
	}
}

func TestEqual(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*snowflake.Layout)
		want   bool
	}{
		"zone":       {func(l *snowflake.Layout) { l.Epoch = l.Epoch.In(time.FixedZone("", 8*3600)) }, true},
		"sign bit":   {func(l *snowflake.Layout) { l.TimeBits = 42 }, true},
		"time bits":  {func(l *snowflake.Layout) { l.TimeBits = 40 }, false},
		"epoch":      {func(l *snowflake.Layout) { l.Epoch = l.Epoch.Add(1) }, false},
		"tick":       {func(l *snowflake.Layout) { l.Tick *= 2 }, false},
		"datacenter": {func(l *snowflake.Layout) { l.DatacenterBits, l.WorkerBits = 5, 5 }, false},
		"order":      {func(l *snowflake.Layout) { l.WorkerLast = true }, false},
	} {
		l := snowflake.Twitter()
		if c.change(&l); l.Equal(snowflake.Twitter()) != c.want {
			t.Errorf("with another %s, Equal is %t", name, !c.want)
		}
	}
}

func TestValuesOutsideTheLayout(t *testing.T) {
	l := snowflake.JavaScriptSafe()
	if l.Decode(-1) != (snowflake.Parts{}) || !l.Decode(1<<53).Time.Equal(l.End()) || l.MinID(l.Epoch.Add(-time.Hour)) != 0 {
		t.Errorf("-1 is %+v, 2^53 is %+v, and the ID before the epoch is %d", l.Decode(-1), l.Decode(1<<53), l.MinID(l.Epoch.Add(-time.Hour)))
	}
	endless := snowflake.Layout{Epoch: l.Epoch, Tick: time.Minute, TimeBits: 63}
	if end := endless.End(); end.Year() < 1e6 {
		t.Errorf("%v ends at %v", endless, end)
	}
}
