package assigner

import (
	"fmt"
	"math"
	"time"

	"github.com/firnid/firn/snowflake"
)

const (
	// slew: a clock that is ahead of the store loses one part in this many.
	slew = 20

	// freeze is how far wall time must outrun the monotonic clock to suggest that
	// the host was frozen.
	freeze = time.Second
)

// clock is the store's time, as the time since the epoch, carried forward from
// the last sample by the host's monotonic clock. It never steps back.
type clock struct {
	epoch   time.Time
	maxSkew time.Duration

	started bool
	at      instant       // when the last sample arrived
	base    time.Duration // the clock's reading then
	excess  time.Duration // how far that was ahead of the store
}

func (c *clock) read(t instant) time.Duration {
	elapsed := t.mono - c.at.mono
	return c.base + elapsed - min(c.excess, elapsed/slew)
}

// slept reports whether time seems to have passed that the clock did not count.
func (c *clock) slept(t instant) bool {
	return (t.wall-c.at.wall)-(t.mono-c.at.mono) > freeze
}

// follow adjusts the clock to a sample that the store took between sent and t. It
// ignores one that agrees with neither the host nor the clock, and says so.
func (c *clock) follow(sample time.Time, sent, t instant) error {
	// The store's time is now somewhere in [low, low+doubt].
	low := sample.Sub(c.epoch)
	doubt := max(t.mono-sent.mono, t.wall-sent.wall) + time.Millisecond
	agrees := func(other time.Time) bool {
		d := other.Sub(sample)
		return d >= -c.maxSkew && d <= c.maxSkew+doubt
	}

	own := c.read(t)
	if !agrees(t.time()) && (!c.started || !agrees(c.epoch.Add(own))) {
		if c.started {
			c.at, c.base, c.excess = t, own, c.excess-min(c.excess, (t.mono-c.at.mono)/slew)
		}
		return fmt.Errorf("%w: the store's clock says %s and this host's says %s, more than %v apart; correct one, or raise WithMaxSkew",
			ErrClockSkew, formatTime(sample), formatTime(t.time()), c.maxSkew)
	}
	if !c.started {
		own = low
	}
	c.started, c.at, c.base, c.excess = true, t, max(own, low), max(own-low-doubt, 0)
	return nil
}

// tickTime returns when a tick starts, or a far future for an absurd tick.
func tickTime(l snowflake.Layout, tick int64) time.Time {
	return l.Epoch.Add(time.Duration(min(tick, math.MaxInt64/int64(l.Tick))) * l.Tick).UTC()
}

func tickAt(l snowflake.Layout, t time.Time) int64 { return int64(t.Sub(l.Epoch) / l.Tick) }

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z07:00") }
