package assigner

import "time"

// Reading the clock costs ten times as much as issuing an ID. So once callers are
// busy, the locked path puts the rest of the current tick in a window that they
// take from without a lock or a clock. A timer shuts it, to keep timestamps fresh.
// A quiet caller never arms the timer.
const (
	busyCalls  = 8
	windowLife = time.Millisecond
)

type burst struct {
	since time.Duration // when calls was last reset, on the monotonic clock
	calls int
	open  bool
	armed bool
	timer timer
}

// lock takes g.mu and shuts the window, which makes the minter exact again.
func (g *Generator) lock() {
	g.mu.Lock()
	if g.burst.open {
		g.burst.open = false
		g.minter.Used(g.window.Shut())
	}
}

// busy counts a call, and reports whether there have been enough to open the window.
func (b *burst) busy(t instant) bool {
	if t.mono-b.since > windowLife {
		b.since, b.calls = t.mono, 0
	}
	b.calls++
	return b.calls >= busyCalls
}

// openWindow must be the last use of the minter before g.mu is unlocked.
func (g *Generator) openWindow() {
	b := &g.burst
	last, end := g.minter.Rest()
	if last == end {
		return
	}
	switch {
	case b.timer == nil:
		b.timer = g.sys.afterFunc(windowLife, g.expireWindow)
	case !b.armed:
		b.timer.Reset(windowLife)
	}
	b.open, b.armed = true, true
	g.window.Open(last, end)
}

func (g *Generator) expireWindow() {
	g.lock()
	defer g.mu.Unlock()
	g.burst.armed = false
}
