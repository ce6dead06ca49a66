package audit

import (
	"math"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A worker is numbered within its datacenter.
type worker struct{ datacenter, number int }

// leases tells Firn's snowflakes from other keys.
type leases struct {
	layout snowflake.Layout
	until  map[worker]time.Time

	// Any integer decodes to some worker, so a key is taken for Firn's only if it is
	// also from the time of the leases that the store remembers.
	low, high sqltype.ID
}

func newLeases(roster assigner.Roster) leases {
	// A generator's IDs can be older than its claim, by its reserve.
	const margin = 24 * time.Hour
	l := leases{layout: roster.Layout, until: map[worker]time.Time{}, low: math.MaxInt64}
	for _, w := range roster.Workers {
		if w.State == assigner.Permanent { // Its record runs to the layout's end, but its IDs stay near the clock.
			w.Until = roster.Now.Add(time.Hour)
		}
		l.until[worker{w.Datacenter, w.Worker}] = w.Until
		l.low = min(l.low, max(l.layout.MinID(w.Claimed.Add(-margin)), gapStart))
		l.high = max(l.high, l.layout.MinID(w.Until))
	}
	return l
}

// cover reports whether Firn has leased the ID's worker for its time, or since.
func (l leases) cover(id sqltype.ID) bool {
	p := l.layout.Decode(id)
	until, leased := l.until[worker{p.Datacenter, p.Worker}]
	return leased && p.Time.Before(until)
}
