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

// A delay is why a call cannot have all of its IDs now, or has them from the reserve.
type delay struct {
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

// issue fills as much of dst as it can without waiting, and returns how much. It sets d
// only if something is wrong: a quiet caller finds the caches cold, so its path is short.
func (g *Generator) issue(dst []sqltype.ID, d *delay) (n int) {
	g.lock()
	p := g.position()
	usable := !g.closed && (!p.stale || p.onReserve) && p.now <= g.minter.FinalTick()
	if usable {
		ceiling := p.now + g.cfg.leadTicks
		if !p.onReserve {
			ceiling = min(ceiling, p.lastFresh)
		}
		n = g.minter.Fill(dst, p.floor(), max(ceiling, p.earlyLimit()))
	}
	if n < len(dst) || p.onReserve || g.closed {
		g.explain(d, &p, usable, n, len(dst))
	}
	if usable && n == len(dst) && g.burst.busy(p.at) {
		g.openWindow()
	}
	g.mu.Unlock()
	return n
}

// explain says why issue gave n of the IDs that were wanted. g.mu must be held.
func (g *Generator) explain(d *delay, p *position, usable bool, n, wanted int) {
	*d = delay{fromReserve: p.onReserve && n > 0, cause: cmp.Or(g.failure, await.ErrNoAnswer), changed: g.changed}
	switch next := g.minter.NextTick(); {
	case g.closed:
		d.err = fmt.Errorf("assigner: %w", ErrClosed)
	case n == wanted:
	case max(p.now, next) > g.minter.FinalTick():
		d.err = fmt.Errorf("assigner: %w", errRanOut(g.cfg.layout))
	case usable && next > max(p.now+g.cfg.leadTicks, p.earlyLimit()):
		d.pause = time.Duration(min(next-g.cfg.leadTicks, 2*next-p.catchUp))*g.cfg.layout.Tick - p.elapsed
	default:
		d.forStore, d.pause = true, g.askForRenewal(p.at)
	}
}

// askForRenewal starts the grace period if it has not begun, and returns how long
// to wait before looking again. g.mu must be held.
func (g *Generator) askForRenewal(t instant) time.Duration {
	if g.graceEnd == 0 {
		g.graceEnd = t.mono + grace
		await.Wake(g.wake)
	}
	if left := g.graceEnd - t.mono; left > 0 {
		return left
	}
	return grace
}

func errRanOut(l snowflake.Layout) error {
	return fmt.Errorf("%w: %v runs out at %s", ErrLayoutExhausted, l, formatTime(l.End()))
}
