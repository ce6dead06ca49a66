package assigner

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/firnid/firn/snowflake"
)

// format is the version of what Firn stores for a namespace.
const format = 1

// pinned is a layout as it is stored.
type pinned struct {
	Format int           `json:"format"`
	Epoch  time.Time     `json:"epoch"`
	Tick   time.Duration `json:"tick_ns"`
	Bits   [4]int        `json:"bits"`
}

// pin makes want the namespace's layout if it has none, and refuses any other:
// ticks and workers mean nothing across layouts.
func (l ledger) pin(ctx context.Context, want snowflake.Layout) error {
	got, found, err := l.layout(ctx)
	if err == nil && !found {
		if err := l.store.Pin(ctx, l.namespace, encodeLayout(want)); err != nil {
			return fmt.Errorf("pin the layout: %w", err)
		}
		got, found, err = l.layout(ctx) // Another process may have won.
	}
	switch {
	case err != nil:
		return err
	case !found:
		return fmt.Errorf("the store did not keep the layout of namespace %q", l.namespace)
	case encodeLayout(got) != encodeLayout(want):
		return fmt.Errorf("%w: namespace %q is pinned to %v, but this process has %v; use the pinned layout",
			ErrLayoutMismatch, l.namespace, got, want)
	}
	return nil
}

// layout returns the namespace's layout, if it has one.
func (l ledger) layout(ctx context.Context) (layout snowflake.Layout, found bool, err error) {
	text, err := l.store.Layout(ctx, l.namespace)
	if err != nil {
		return layout, false, fmt.Errorf("read the layout: %w", err)
	}
	if text == "" {
		return layout, false, nil
	}
	var p pinned
	err = json.Unmarshal([]byte(text), &p)
	if p.Format > format {
		return layout, false, fmt.Errorf("%w: namespace %q is in format %d and this version reads format %d; upgrade Firn",
			errUnusable, l.namespace, p.Format, format)
	}
	layout = snowflake.Layout{
		Epoch: p.Epoch, Tick: p.Tick,
		TimeBits: p.Bits[0], DatacenterBits: p.Bits[1], WorkerBits: p.Bits[2], SequenceBits: p.Bits[3],
	}
	if err != nil || p.Format != format || layout.Validate() != nil {
		return layout, false, fmt.Errorf("%w: the layout record of namespace %q is damaged: %.200q", errUnusable, l.namespace, text)
	}
	return layout, true, nil
}

func encodeLayout(l snowflake.Layout) string {
	// Only a year past 9999 could fail, and Validate refuses that.
	text, _ := json.Marshal(pinned{format, l.Epoch.UTC(), l.Tick, [4]int{l.TimeBits, l.DatacenterBits, l.WorkerBits, l.SequenceBits}})
	return string(text)
}
