package assigner

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/firnid/firn/internal/await"
)

// system is everything that a generator takes from its host, so that the
// simulation can run the same code on its own time, chance and scheduler.
type system interface {
	now() instant
	random(n int64) int64 // in [0, n)
	spawn(f func())
	afterFunc(d time.Duration, f func()) timer

	// wait returns when ctx ends, signal can be received from, or d has passed.
	wait(ctx context.Context, signal <-chan struct{}, d time.Duration)
}

type timer interface {
	Reset(d time.Duration) bool
	Stop() bool
}

// instant is a reading of the host's two clocks.
type instant struct {
	wall time.Duration // since the Unix epoch; it can jump either way
	mono time.Duration // it never goes back, but may stand still while the host is frozen
}

func (t instant) time() time.Time { return time.Unix(0, int64(t.wall)) }

// host is the real system.
type host struct{ start time.Time }

func newHost() *host { return &host{time.Now()} }

func (h *host) now() instant {
	t := time.Now()
	return instant{wall: time.Duration(t.UnixNano()), mono: t.Sub(h.start)}
}

func (*host) random(n int64) int64 { return rand.Int64N(n) }

func (*host) spawn(f func()) { go f() }

func (*host) afterFunc(d time.Duration, f func()) timer { return time.AfterFunc(d, f) }

func (*host) wait(ctx context.Context, signal <-chan struct{}, d time.Duration) {
	_ = await.Signal(ctx, signal, d)
}
