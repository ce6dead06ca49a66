package snowflake

import (
	"math"
	"math/bits"
	"time"

	"github.com/firnid/firn/sqltype"
)

// Parts are the fields of an ID.
type Parts struct {
	Time                         time.Time // the start of its tick, in UTC
	Datacenter, Worker, Sequence int
}

// Decode splits an ID. No layout issues a negative ID, and one gives zero Parts;
// an ID too large for the layout gives a time at or after [Layout.End].
func (l Layout) Decode(id sqltype.ID) Parts {
	if id < 0 || l.check() != nil {
		return Parts{}
	}
	field := func(shift, width int) int { return int(id >> shift & (1<<width - 1)) }
	workerShift, sequenceShift := l.SequenceBits, 0
	if l.WorkerLast {
		workerShift, sequenceShift = 0, l.DatacenterBits+l.WorkerBits
	}
	return Parts{
		Time:       l.timeOf(uint64(id) >> l.timeShift()),
		Datacenter: field(workerShift+l.WorkerBits, l.DatacenterBits),
		Worker:     field(workerShift, l.WorkerBits),
		Sequence:   field(sequenceShift, l.SequenceBits),
	}
}

// End returns the time at which the layout runs out.
func (l Layout) End() time.Time {
	if l.check() != nil {
		return time.Time{}
	}
	return l.timeOf(1 << l.usableTimeBits())
}

// MinID returns the smallest ID of the tick that contains t, so that
//
//	WHERE id >= MinID(from) AND id < MinID(to)
//
// is a time range on the primary key. A time before the epoch gives zero. One
// past the end gives the ID after the layout's last, or else the largest int64.
func (l Layout) MinID(t time.Time) sqltype.ID {
	if l.check() != nil || t.Before(l.Epoch) {
		return 0
	}
	tick := uint64(1) << l.usableTimeBits()
	if t.Before(l.End()) {
		tick = l.tickOf(t)
	}
	return sqltype.ID(min(tick<<l.timeShift(), math.MaxInt64))
}

// A layout can outlast a time.Duration's 292 years, so these two count
// nanoseconds in 128 bits.

func (l Layout) timeOf(tick uint64) time.Time {
	const forever = 1 << 60 // seconds; about the most that a time.Time holds
	hi, lo := bits.Mul64(tick, uint64(l.Tick))
	sec, nsec := uint64(forever), uint64(0)
	if hi < 1e9 {
		sec, nsec = bits.Div64(hi, lo, 1e9)
	}
	return time.Unix(l.Epoch.Unix()+int64(min(sec, forever)), int64(l.Epoch.Nanosecond())+int64(nsec)).UTC()
}

func (l Layout) tickOf(t time.Time) uint64 {
	t = t.Add(-time.Duration(l.Epoch.Nanosecond()))
	hi, lo := bits.Mul64(uint64(t.Unix()-l.Epoch.Unix()), 1e9)
	lo, carry := bits.Add64(lo, uint64(t.Nanosecond()), 0)
	tick, _ := bits.Div64(hi+carry, lo, uint64(l.Tick))
	return tick
}
