package assigner

import (
	"cmp"
	"fmt"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// result is the outcome of one try at filling a slice.
type result struct {
	count       int
	fromReserve bool
	cause       error // what is wrong with the store, if anything is
	err         error // waiting will not help

	// If IDs are still wanted: try again after the pause, or on a change.
	pause    time.Duration
	changed  <-chan struct{}
	forStore bool // the wait is for the store, not for the clock
}

// position is where the clock stands in the lease.
type position struct {
	at        instant
	elapsed   time.Duration // since the epoch
	now       int64         // the same in ticks
	held      bool          // there is a span
	lastFresh int64         // the span's last tick before the reserve
	catchUp   int64         // see Generator
	stale     bool          // only the store can make timestamps right again
	onReserve bool          // and callers have waited long enough for it
}

// position reads the clock. g.mu must be held.
func (g *Generator) position() (p position) {
	until := g.minter.Span().Until
	p.at = g.sys.now()
	p.elapsed = g.clock.read(p.at)
	p.now = int64(p.elapsed / g.cfg.layout.Tick)
	p.held = until > 0
	p.lastFresh = until - g.cfg.reserveTicks
	p.catchUp = g.catchUp
	p.stale = p.now > p.lastFresh || g.clock.slept(p.at)
	p.onReserve = p.held && g.graceEnd != 0 && p.at.mono >= g.graceEnd
	return p
}

// floor is the tick that time has reached, stopping at the start of the reserve.
func (p *position) floor() int64 { return min(p.now, p.lastFresh+1) }

// earlyLimit is the last tick that may be used while timestamps are early. It moves at
// half the clock's speed, so that the clock catches up under any load.
func (p *position) earlyLimit() int64 { return (p.now + p.catchUp) / 2 }

// grant replaces the span. If that starts ahead of the clock, callers do not wait: they
// get early timestamps from its start. g.mu must be held.
func (g *Generator) grant(span mint.Span) {
	g.minter.Grant(span)
	if now := g.position().now; span.After >= now {
		g.catchUp = max(g.catchUp, 2*(span.After+g.cfg.minSpanTicks)-now)
	}
}

// early returns how far a fence has put timestamps ahead of the clock. g.mu must be held.
func (g *Generator) early(p position) time.Duration {
	if p.now >= p.catchUp {
		return 0
	}
	return time.Duration(max(g.minter.NextTick()-1-p.now, 0)) * g.cfg.layout.Tick
}

// issue fills as much of dst as it can without waiting.
func (g *Generator) issue(dst []sqltype.ID) (res result) {
	g.lock()
	defer g.mu.Unlock()
	if g.closed {
		return result{err: fmt.Errorf("assigner: %w", ErrClosed)}
	}
	p := g.position()

	lead, ceiling := p.now+g.cfg.leadTicks, p.lastFresh
	if p.onReserve {
		ceiling += g.cfg.reserveTicks
		res.cause = cmp.Or(g.failure, await.ErrNoAnswer)
	}
	usable := (!p.stale || p.onReserve) && p.now <= g.minter.FinalTick()
	if usable {
		res.count = g.minter.Fill(dst, p.floor(), max(min(lead, ceiling), p.earlyLimit()))
		res.fromReserve = p.onReserve && res.count > 0
	}
	if res.count == len(dst) {
		if usable {
			g.openWindowIfBusy(p.at)
		}
		return res
	}

	res.changed = g.changed
	switch next := g.minter.NextTick(); {
	case max(p.now, next) > g.minter.FinalTick():
		res.err = fmt.Errorf("assigner: %w", errRanOut(g.cfg.layout))
	case usable && next > max(lead, p.earlyLimit()):
		res.pause = time.Duration(min(next-g.cfg.leadTicks, 2*next-p.catchUp))*g.cfg.layout.Tick - p.elapsed
	default:
		res.forStore, res.cause, res.pause = true, cmp.Or(g.failure, await.ErrNoAnswer), g.askForRenewal(p.at)
	}
	return res
}

// askForRenewal starts the grace period if it has not begun, and returns how long
// to wait before looking again. g.mu must be held.
func (g *Generator) askForRenewal(t instant) time.Duration {
	if g.graceEnd == 0 {
		g.graceEnd = t.mono + grace
		select {
		case g.wake <- struct{}{}:
		default:
		}
	}
	if left := g.graceEnd - t.mono; left > 0 {
		return left
	}
	return grace
}

func errRanOut(l snowflake.Layout) error {
	return fmt.Errorf("%w: %v runs out at %s", ErrLayoutExhausted, l, formatTime(l.End()))
}
