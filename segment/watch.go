package segment

import (
	"context"
	"time"

	"github.com/firnid/firn/internal/await"
)

// checkInterval is how often a generator looks for a rewind. Without that, an idle
// one would go on issuing IDs that the store is free to grant again.
const checkInterval = 10 * time.Second

// watch reads the counters until ctx ends, and leaves any write to the refiller.
func (g *Generator) watch(ctx context.Context, ms masters) {
	for {
		pause := checkInterval
		if g.daily != nil { // Wake at midnight exactly, to fetch the new day's first range.
			pause = time.Until(time.Now().Truncate(checkInterval).Add(checkInterval))
		}
		if await.Sleep(ctx, pause) != nil {
			return
		}
		if idle := g.buffer.idle; idle != nil { // On a SQLite file even a read can fail the application's commit.
			if idle() {
				await.Wake(g.wake)
			}
			continue
		}
		await.Wake(g.wake)
		attempt, cancel := context.WithTimeout(ctx, fetchTimeout)
		_ = await.Each(len(ms), func(i int) error {
			if c := ms[i].counter; c != nil && c.check(attempt) {
				await.Wake(g.wake)
			}
			return nil
		})
		cancel()
	}
}

// verify makes an empty write to a suspect counter, which repairs it if it was rewound.
// It reports whether there was a write.
func (m *master) verify(ctx context.Context) bool {
	if m.counter == nil || !m.counter.suspect.Swap(false) || m.mismatched() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	_, err := m.counter.advance(ctx, 0)
	m.record(err)
	return true
}

// checkAtClose repairs a rewind that no later process could notice. It fails only for
// one that it found and could not repair.
func (ms masters) checkAtClose() error {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	return await.Each(len(ms), func(i int) error {
		m := ms[i]
		if m.counter == nil {
			return nil
		}
		if m.counter.rewind != nil {
			m.counter.suspect.Store(true)
		} else {
			m.counter.check(ctx)
		}
		if m.verify(ctx); m.counter.rewind != nil {
			return m.err
		}
		return nil
	})
}
