//go:build go1.25

package assigner

import (
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"time"
)

// A world runs goroutines one at a time, as coroutines, on simulated time. Its one
// random source decides everything, so a seed replays exactly.
type world struct {
	*rand.Rand
	now   time.Duration // true time, which no host can read
	hosts []*simHost
	tasks []*task
	task  *task // the one that is running
}

// A task is a goroutine, or a timer's function, waiting for its turn.
type task struct {
	host     *simHost
	resume   func() (struct{}, bool)
	abandon  func()
	yield    func(struct{}) bool
	ctx      context.Context
	signal   <-chan struct{}
	deadline time.Duration // on its host's monotonic clock
	ready    bool
}

// simHost is a system with its own wrong clocks.
type simHost struct {
	w           *world
	instant                   // its clocks
	drift       time.Duration // what they gain in a second
	pausedUntil time.Duration // in true time
	frozen      bool          // the monotonic clock stands still during the pause
	crashed     bool
}

func (w *world) newHost(wall time.Duration) *simHost {
	h := &simHost{w: w, instant: instant{wall: wall, mono: time.Hour}}
	w.hosts = append(w.hosts, h)
	return h
}

func (w *world) chance(p float64) bool { return w.Float64() < p }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.Int64N(int64(d) + 1)) }

func pick[T any](w *world, from ...T) T { return from[w.IntN(len(from))] }

// runUntil schedules tasks until done, or until true time reaches the limit.
func (w *world) runUntil(limit time.Duration, done func() bool) {
	var ready []*task
	for w.now < limit && !done() {
		ready = ready[:0]
		idle := limit - w.now
		for _, t := range w.tasks {
			switch h := t.host; {
			case h.crashed:
			case h.pausedUntil > w.now:
				idle = min(idle, h.pausedUntil-w.now)
			case t.poll():
				ready = append(ready, t)
			default:
				// A little extra makes up for a slow clock, as real timers are late.
				left := t.deadline - h.mono
				idle = min(idle, left+left/16)
			}
		}
		if len(ready) == 0 {
			w.advance(idle)
			continue
		}
		t := pick(w, ready...)
		w.task = t
		if _, alive := t.resume(); !alive {
			w.tasks = slices.DeleteFunc(w.tasks, func(other *task) bool { return other == t })
		}
	}
}

func (t *task) poll() bool {
	if !t.ready {
		select {
		case <-t.signal:
			t.ready = true
		default:
			t.ready = t.host.mono >= t.deadline || t.ctx.Err() != nil
		}
	}
	return t.ready
}

func (w *world) advance(d time.Duration) {
	for _, h := range w.hosts {
		seen := d + time.Duration(float64(d)*h.drift.Seconds())
		h.wall += seen
		if !h.frozen || h.pausedUntil <= w.now {
			h.mono += seen
		}
	}
	w.now += d
}

// abandoned unwinds the tasks that are still waiting when the world ends.
type abandoned struct{}

func (w *world) end() {
	for _, t := range w.tasks {
		t.abandon()
	}
}

func (h *simHost) now() instant { return h.instant }

func (h *simHost) random(n int64) int64 { return h.w.Int64N(n) }

func (h *simHost) spawn(f func()) {
	t := &task{host: h, ready: true}
	t.resume, t.abandon = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if r := recover(); r != nil && r != (abandoned{}) {
				panic(r)
			}
		}()
		t.yield = yield
		f()
	})
	h.w.tasks = append(h.w.tasks, t)
}

func (h *simHost) wait(ctx context.Context, signal <-chan struct{}, d time.Duration) {
	t := h.w.task
	t.ctx, t.signal, t.deadline, t.ready = ctx, signal, h.mono+d, false
	if !t.yield(struct{}{}) {
		panic(abandoned{})
	}
}

func (h *simHost) sleep(d time.Duration) { h.wait(context.Background(), nil, d) }

// simTimer may fire late, or after Stop, as a real one's goroutine can.
type simTimer struct {
	host *simHost
	f    func()
}

func (h *simHost) afterFunc(d time.Duration, f func()) timer {
	t := simTimer{h, f}
	t.Reset(d)
	return t
}

func (t simTimer) Reset(d time.Duration) bool {
	t.host.spawn(func() {
		t.host.sleep(d + t.host.w.upTo(10*d))
		t.f()
	})
	return false
}

func (simTimer) Stop() bool { return false }
