package segment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/firnid/firn/internal/await"
)

// closeTimeout is how long Close waits for a driver that ignores its context.
const closeTimeout = 4 * time.Second

// start returns a generator that has its first range, with its background work running.
// calls counts the masters' calls that have not returned.
func start(ctx context.Context, ms masters, calls *sync.WaitGroup, cfg config) (*Generator, error) {
	g := newGenerator(ms, cfg)
	f := &refiller{g: g, masters: ms}
	if cfg.uncached {
		g.failure = ms.err()
	} else {
		g.buffer.mark = 1
		timeout := openTimeout
		if len(ms) > 1 {
			timeout = 2 * fetchTimeout
		}
		// A day that has run out must not keep a process from starting.
		if !f.fetch(ctx, f.plan(), timeout) && (g.daily == nil || !errors.Is(ms.err(), ErrExhausted)) {
			return nil, ms.err()
		}
	}
	ms.report(cfg.logger())

	// The background work outlives ctx, and must not keep its values either.
	running, stop := context.WithCancel(context.Background())
	g.stop = stop
	watched, watching := slices.Clone(ms), make(chan struct{}) // The refiller reorders ms.
	go func() {
		defer close(watching)
		g.watch(running, watched)
	}()
	go func() {
		defer close(g.stopped)
		f.run(running)
		<-watching
		g.closeErr = ms.checkAtClose()
		calls.Wait()
	}()
	return g, nil
}

func newGenerator(ms masters, cfg config) *Generator {
	g := &Generator{cfg: cfg, wake: make(chan struct{}, 1), stopped: make(chan struct{})}
	g.buffer.push(run{shape: &shape{stride: 1}})
	g.buffer.open()

	first := ms[0].counter
	if first == nil {
		g.noRanges = errors.New("a generator from OpenRanges has no ranges of its own")
		return g
	}
	g.store, g.buffer.idle = first.store, ms.idleCheck()
	switch {
	case first.zone != nil:
		g.daily, g.noRanges = first, errors.New("a daily counter has no ranges")
	case first.shape.randomBits > 0:
		g.noRanges = errors.New("a counter with random bits has no ranges")
	}
	for _, m := range ms {
		m.counter.dropBuffer = func() {
			g.lock()
			defer g.unlock()
			g.buffer.drop(func(r run) bool { return r.master == m })
		}
	}
	return g
}

// Close stops issuing IDs; those in the buffer become a gap. It then reads the counter
// once more, and repairs it if it was rewound. A store that is down is no error.
//
// Close fails with [ErrRewound] if that repair fails, and if a driver that ignores its
// context is still busy after four seconds. Later calls do nothing and return nil.
func (g *Generator) Close() error {
	g.lock()
	again := errors.Is(g.ended, ErrClosed)
	g.buffer.drop(func(run) bool { return true })
	g.end(ErrClosed)
	g.unlock()

	g.stop()
	err := await.ErrNoAnswer
	select {
	case <-g.stopped:
		err = g.closeErr
	case <-time.After(closeTimeout):
	}
	if err == nil || again {
		return nil
	}
	return fmt.Errorf("segment: close: %w", err)
}
