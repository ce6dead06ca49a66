// Package snowflake describes how the bits of a time-ordered ID are split, and
// converts between IDs and times. Package assigner issues the IDs.
package snowflake

import (
	"errors"
	"fmt"
	"math"
	"time"
)

// A Layout splits an ID into, from the high bits down: the number of ticks since
// the epoch, a datacenter, a worker, and a sequence number within the tick.
//
// The methods of a Layout that fails [Layout.Validate] return zero values.
type Layout struct {
	Epoch time.Time
	Tick  time.Duration // from a millisecond to a minute

	// Together at most 64. With 64, the highest time bit is the sign, so the layout
	// ends before it would be set: no ID is negative.
	TimeBits, DatacenterBits, WorkerBits, SequenceBits int

	// WorkerLast puts the sequence before the datacenter and the worker, as
	// sonyflake does.
	WorkerLast bool
}

// Validate returns an error that names the layout if it cannot issue IDs.
func (l Layout) Validate() error {
	if err := l.check(); err != nil {
		return fmt.Errorf("snowflake: layout %v: %w", l, err)
	}
	return nil
}

func (l Layout) check() error {
	switch {
	case l.Epoch.Year() < 1900 || l.Epoch.Year() > 9999:
		return errors.New("set Epoch to a time in the years 1900 to 9999")
	case l.Tick < time.Millisecond || l.Tick > time.Minute:
		return errors.New("set Tick to between a millisecond and a minute")
	case l.TimeBits < 1 || min(l.DatacenterBits, l.WorkerBits, l.SequenceBits) < 0:
		return errors.New("it needs at least one time bit, and no negative count")
	case max(l.TimeBits, l.DatacenterBits, l.WorkerBits, l.SequenceBits) > 64 || l.TimeBits+l.timeShift() > 64:
		return errors.New("it has more than 64 bits")
	case l.DatacenterBits+l.WorkerBits > 30 || l.SequenceBits > 30:
		return errors.New("the sequence, and the datacenter with the worker, can have at most 30 bits")
	}
	return nil
}

// String describes the layout, with its bits as time/datacenter/worker/sequence.
func (l Layout) String() string {
	order := ""
	if l.WorkerLast {
		order = " with the worker last"
	}
	return fmt.Sprintf("%d/%d/%d/%d bits%s, %v ticks from %s", l.TimeBits, l.DatacenterBits, l.WorkerBits,
		l.SequenceBits, order, l.Tick, l.Epoch.UTC().Format(time.RFC3339Nano))
}

// Equal reports whether two layouts issue the same IDs. Unlike ==, it ignores the
// epoch's time zone, and whether the sign is counted as a time bit.
func (l Layout) Equal(other Layout) bool {
	normal := func(l Layout) Layout {
		l.Epoch, l.TimeBits = time.Time{}, l.usableTimeBits()
		return l
	}
	return l.Epoch.Equal(other.Epoch) && normal(l) == normal(other)
}

// PerSecond returns how many IDs a second one worker can sustain.
func (l Layout) PerSecond() float64 {
	if l.check() != nil {
		return 0
	}
	return math.Ldexp(float64(time.Second), l.SequenceBits) / float64(l.Tick)
}

func (l Layout) timeShift() int { return l.DatacenterBits + l.WorkerBits + l.SequenceBits }

// usableTimeBits leaves out the sign.
func (l Layout) usableTimeBits() int { return min(l.TimeBits, 63-l.timeShift()) }
