package service

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/health"
	"github.com/firnid/firn/segment"
)

const openTimeout = 5 * time.Second

// counters opens a generator for each counter when it is first asked for. Only
// counters that exist take memory.
type counters struct {
	store segment.Store
	opts  []segment.Option
	log   *slog.Logger

	open    sync.Map      // name to *counter
	opening chan struct{} // a lock, so that a flood of unknown names takes one connection
	failing health.Alarm
}

type counter struct {
	*segment.Generator
	hasRanges bool
}

func newCounters(cfg Config) *counters {
	c := &counters{store: cfg.Counters, log: cfg.Log, opening: make(chan struct{}, 1)}
	c.opts = []segment.Option{segment.WithExistingCounter(), segment.WithLogger(cfg.Log)}
	if cfg.Step > 0 {
		c.opts = append(c.opts, segment.WithStep(cfg.Step))
	}
	return c
}

func (c *counters) get(ctx context.Context, name string) (*counter, error) {
	if found, ok := c.open.Load(name); ok {
		return found.(*counter), nil
	}
	if c.store == nil {
		return nil, refusal{http.StatusNotFound, "this service has no counters; start it with --segment-store"}
	}
	if _, err := arg.Name("counter name", name); err != nil {
		return nil, c.notFound()
	}

	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	select {
	case c.opening <- struct{}{}:
		defer func() { <-c.opening }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if found, ok := c.open.Load(name); ok {
		return found.(*counter), nil
	}
	opened, err := c.openExact(ctx, name)
	if errors.Is(err, segment.ErrNotFound) {
		return nil, c.notFound()
	}
	if !errors.Is(ctx.Err(), context.Canceled) {
		c.failing.Set(c.log, err, "cannot open a counter", "counters open again")
	}
	if err != nil {
		return nil, err
	}
	c.open.Store(name, opened)
	return opened, nil
}

func (c *counters) notFound() refusal {
	advice := `make it with "firn segments create"`
	if d, ok := c.store.(segment.Defaulter); ok && d.Defaults().ExistingCounter {
		advice = "insert a row for it into Leaf's or TinyID's table"
	}
	return refusal{http.StatusNotFound, "no such counter; " + advice}
}

// openExact insists on the stored spelling. Leaf's and TinyID's tables ignore case, so
// each spelling of a name would otherwise get a generator.
func (c *counters) openExact(ctx context.Context, name string) (*counter, error) {
	stored, err := c.store.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	if stored.Name != name {
		return nil, segment.ErrNotFound
	}
	g, err := segment.OpenStore(ctx, c.store, name, c.opts...)
	return &counter{g, stored.RandomBits == 0 && stored.Digits == 0}, err
}

// degraded counts the open counters whose last fetch failed.
func (c *counters) degraded() (n int) {
	for _, open := range c.open.Range {
		if !open.(*counter).Status().Healthy {
			n++
		}
	}
	return n
}

// stalled reports whether counters are open and their store lets none of them issue an
// ID. An exhausted counter does not count, since no other instance could do better.
func (c *counters) stalled() (stalled bool) {
	for _, open := range c.open.Range {
		switch s := open.(*counter).Status(); {
		case s.Healthy || s.Reserve > 0:
			return false
		case !errors.Is(s.Err, segment.ErrExhausted):
			stalled = true
		}
	}
	return stalled
}

func (c *counters) close() {
	var closing sync.WaitGroup
	for name, open := range c.open.Range {
		closing.Go(func() {
			if err := open.(*counter).Close(); err != nil {
				c.log.Warn("cannot close a counter", "counter", name, "error", err)
			}
		})
	}
	closing.Wait()
}
