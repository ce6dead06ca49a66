package snowflake_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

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
		{"more than 63", func(l *snowflake.Layout) { l.DatacenterBits = 1 }},
		{"more than 63", func(l *snowflake.Layout) { l.WorkerBits, l.SequenceBits = math.MaxInt, math.MaxInt }},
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
	rapid.Check(t, func(t *rapid.T) {
		l := snowflake.Layout{
			Epoch:          time.Unix(0, rapid.Int64Range(-1e18, 4e18).Draw(t, "epoch")),
			Tick:           time.Duration(rapid.Int64Range(1e6, 60e9).Draw(t, "tick")),
			DatacenterBits: rapid.IntRange(0, 8).Draw(t, "datacenter bits"),
			WorkerBits:     rapid.IntRange(0, 22).Draw(t, "worker bits"),
			SequenceBits:   rapid.IntRange(0, 30).Draw(t, "sequence bits"),
		}
		l.TimeBits = rapid.IntRange(1, min(53, 63-l.DatacenterBits-l.WorkerBits-l.SequenceBits)).Draw(t, "time bits")
		field := func(bits int) int64 { return rapid.Int64Range(0, 1<<bits-1).Draw(t, "field") }
		tick, datacenter, worker, sequence := field(l.TimeBits), field(l.DatacenterBits), field(l.WorkerBits), field(l.SequenceBits)
		first := sqltype.ID(tick << (l.DatacenterBits + l.WorkerBits + l.SequenceBits))
		id := first | sqltype.ID((datacenter<<l.WorkerBits|worker)<<l.SequenceBits|sequence)

		p := l.Decode(id)
		if p != (snowflake.Parts{Time: p.Time, Datacenter: int(datacenter), Worker: int(worker), Sequence: int(sequence)}) {
			t.Fatalf("Decode(%d) = %+v", id, p)
		}
		if tick < math.MaxInt64/int64(l.Tick) && !p.Time.Equal(l.Epoch.Add(time.Duration(tick)*l.Tick)) || !p.Time.Before(l.End()) {
			t.Fatalf("tick %d is at %v, and the end at %v", tick, p.Time, l.End())
		}
		if l.MinID(p.Time) != first || l.MinID(p.Time.Add(l.Tick-1)) != first || l.MinID(p.Time.Add(l.Tick)) < id ||
			tick > 0 && l.MinID(p.Time.Add(-1)) >= first {
			t.Fatalf("MinID(%v) = %d; want %d for that tick alone", p.Time, l.MinID(p.Time), first)
		}
	})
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
