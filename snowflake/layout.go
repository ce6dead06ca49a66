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

	// Together at most 63, so that no ID is negative.
	TimeBits, DatacenterBits, WorkerBits, SequenceBits int
}

// Twitter returns the default layout: 1,024 workers, each with 4,096 IDs a
// millisecond, until 2080. Its IDs sort after those that bwmarrin/snowflake,
// MyBatis-Plus, Hutool and Leaf have already issued.
func Twitter() Layout {
	return Layout{
		Epoch: time.UnixMilli(1288834974657).UTC(), Tick: time.Millisecond,
		TimeBits: 41, WorkerBits: 10, SequenceBits: 12,
	}
}

// JavaScriptSafe returns a layout of 53 bits, for clients that insist on reading
// IDs as numbers: 128 workers, each with 25,600 IDs a second, until 2112.
func JavaScriptSafe() Layout {
	return Layout{
		Epoch: time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC), Tick: 10 * time.Millisecond,
		TimeBits: 38, WorkerBits: 7, SequenceBits: 8,
	}
}

// UIDGenerator returns the layout of Baidu's UidGenerator: 4 million workers,
// each with 8,192 IDs a second. It runs out 8.5 years after the epoch.
func UIDGenerator(epoch time.Time) Layout {
	return Layout{Epoch: epoch, Tick: time.Second, TimeBits: 28, WorkerBits: 22, SequenceBits: 13}
}

// Validate returns an error that names the layout if it cannot issue IDs.
func (l Layout) Validate() error {
	if err := l.flaw(); err != nil {
		return fmt.Errorf("snowflake: layout %v: %w", l, err)
	}
	return nil
}

func (l Layout) flaw() error {
	switch {
	case l.Epoch.Year() < 1900 || l.Epoch.Year() > 9999:
		return errors.New("set Epoch to a time in the years 1900 to 9999")
	case l.Tick < time.Millisecond || l.Tick > time.Minute:
		return errors.New("set Tick to between a millisecond and a minute")
	case l.TimeBits < 1 || min(l.DatacenterBits, l.WorkerBits, l.SequenceBits) < 0:
		return errors.New("it needs at least one time bit, and no negative count")
	case max(l.TimeBits, l.DatacenterBits, l.WorkerBits, l.SequenceBits) > 63 || l.TimeBits+l.timeShift() > 63:
		return errors.New("it has more than 63 bits")
	case l.DatacenterBits+l.WorkerBits > 30 || l.SequenceBits > 30:
		return errors.New("the sequence, and the datacenter with the worker, can have at most 30 bits")
	}
	return nil
}

// String describes the layout, with its bits as time/datacenter/worker/sequence.
func (l Layout) String() string {
	return fmt.Sprintf("%d/%d/%d/%d bits, %v ticks from %s", l.TimeBits, l.DatacenterBits, l.WorkerBits,
		l.SequenceBits, l.Tick, l.Epoch.UTC().Format(time.RFC3339Nano))
}

// PerSecond returns how many IDs a second one worker can sustain.
func (l Layout) PerSecond() float64 {
	if l.flaw() != nil {
		return 0
	}
	return math.Ldexp(float64(time.Second), l.SequenceBits) / float64(l.Tick)
}

func (l Layout) timeShift() int { return l.DatacenterBits + l.WorkerBits + l.SequenceBits }
