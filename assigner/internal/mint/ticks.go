package mint

import (
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// Ticks issues IDs on the ticks of a span in any order. It is not safe for concurrent use.
type Ticks struct {
	m Minter

	// For each tick in use, its next sequence. For one that is full, minus a later
	// tick, before which all are full.
	next map[int64]int64
}

// NewTicks returns the Ticks of a span. The layout must be valid.
func NewTicks(l snowflake.Layout, s Span) *Ticks {
	t := &Ticks{New(l, s.Until), map[int64]int64{}}
	t.m.Grant(s)
	return t
}

// Take returns an ID on the first tick from wanted on that has one, if the span does.
func (t *Ticks) Take(wanted int64) (sqltype.ID, bool) {
	wanted = max(wanted, t.m.span.After+1)
	tick := wanted
	sequence, used := t.next[tick]
	if !used {
		sequence = t.m.skip()
	}
	for sequence < 0 {
		full := tick
		tick = -sequence
		if sequence = t.next[tick]; sequence < 0 {
			t.next[full] = sequence // This halves the way for later calls.
		}
	}
	if tick > min(t.m.span.Until, t.m.finalTick) {
		return 0, false
	}
	if t.next[tick] = sequence + 1; sequence+1 == t.m.perTick {
		t.next[tick] = -(tick + 1)
	}
	return t.m.id(tick, sequence), true
}
