package assigner

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/firnid/firn/snowflake"
)

// newestFormat is the newest version of the layout record that this code reads.
const newestFormat = 2

// pinned is what a namespace's first generator decides for all, as it is stored.
type pinned struct {
	Format  int           `json:"format"`
	Epoch   time.Time     `json:"epoch"`
	Tick    time.Duration `json:"tick_ns"`
	Bits    [4]int        `json:"bits"`
	Workers *[2]int       `json:"workers,omitempty"` // the first and the last; nil for all

	WorkerLast bool `json:"worker_last,omitempty"`
}

// format is the oldest version that can hold p. A release that would misread p
// refuses that version.
func (p pinned) format() int {
	if p.WorkerLast {
		return 2
	}
	return 1
}

func (p pinned) layout() snowflake.Layout {
	return snowflake.Layout{
		Epoch: p.Epoch, Tick: p.Tick, WorkerLast: p.WorkerLast,
		TimeBits: p.Bits[0], DatacenterBits: p.Bits[1], WorkerBits: p.Bits[2], SequenceBits: p.Bits[3],
	}
}

func (p pinned) workers() (first, last int) {
	if p.Workers == nil {
		return 0, 1<<p.layout().WorkerBits - 1
	}
	return p.Workers[0], p.Workers[1]
}

func (p pinned) sound() bool {
	if p.Format != p.format() || p.layout().Validate() != nil {
		return false
	}
	first, last := p.workers()
	return 0 <= first && first <= last && last < 1<<p.layout().WorkerBits
}

// layoutRecord is what this process pins if it is the first.
func (c *config) layoutRecord() string {
	p := pinned{
		Epoch: c.layout.Epoch, Tick: c.layout.Tick, WorkerLast: c.layout.WorkerLast,
		Bits: [4]int{c.layout.TimeBits, c.layout.DatacenterBits, c.layout.WorkerBits, c.layout.SequenceBits},
	}
	p.Format = p.format()
	if c.pool().count < 1<<c.layout.WorkerBits {
		p.Workers = &[2]int{c.firstWorker, c.lastWorker}
	}
	text, _ := json.Marshal(p) // Only a year past 9999 could fail, and Validate refuses that.
	return string(text)
}

// pin stores cfg's layout and range of workers, if the namespace has none. It refuses
// any other layout, since ticks and workers mean nothing across layouts. If cfg
// states no range, it takes the pinned one: the other workers may be in fixed use.
// If it states one that leaves out pinned workers, pin returns that as [Worker.OwnRange].
func (s namespaceStore) pin(ctx context.Context, cfg *config) (ownRange string, err error) {
	want := cfg.layout
	got, found, err := s.pinned(ctx)
	if err == nil && !found {
		if err := s.store.Pin(ctx, s.namespace, cfg.layoutRecord()); err != nil {
			return "", fmt.Errorf("pin the layout: %w", err)
		}
		got, found, err = s.pinned(ctx) // Another process may have won.
	}
	switch {
	case err != nil:
		return "", err
	case !found:
		return "", fmt.Errorf("the store did not keep the layout of namespace %q", s.namespace)
	case !got.layout().Equal(want):
		return "", fmt.Errorf("%w: namespace %q is pinned to %v, but this process has %v; use the pinned layout",
			ErrLayoutMismatch, s.namespace, got.layout(), want)
	}
	switch first, last := got.workers(); {
	case !cfg.workersChosen:
		cfg.firstWorker, cfg.lastWorker, cfg.workersChosen = first, last, true
	case cfg.firstWorker > first || cfg.lastWorker < last:
		return fmt.Sprintf("%d-%d", cfg.firstWorker, cfg.lastWorker), nil
	}
	return "", nil
}

func (s namespaceStore) pinned(ctx context.Context) (p pinned, found bool, err error) {
	text, err := s.store.Layout(ctx, s.namespace)
	if err != nil {
		return p, false, fmt.Errorf("read the layout: %w", err)
	}
	if text == "" {
		return p, false, nil
	}
	switch err := json.Unmarshal([]byte(text), &p); {
	case p.Format > newestFormat:
		return p, false, fmt.Errorf("%w: namespace %q is in format %d and this version reads format %d; upgrade Firn",
			errUnusable, s.namespace, p.Format, newestFormat)
	case err != nil || !p.sound():
		return p, false, fmt.Errorf("%w: the layout record of namespace %q is damaged: %.200q", errUnusable, s.namespace, text)
	}
	return p, true, nil
}
