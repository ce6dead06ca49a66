package segment

import (
	"cmp"
	"time"
)

// Status is a generator's state at one moment.
type Status struct {
	// Healthy means that the last fetch succeeded. A degraded generator still issues
	// IDs while Reserve is above zero.
	Healthy bool

	// Err is why the generator is degraded. While it is healthy, Err is nil or an
	// early warning: one of several masters is being skipped.
	Err error

	// Reserve is how many IDs can be issued if the store stays away.
	Reserve int64

	// Failures counts the attempts to fetch a range since the last success.
	Failures int

	// Issued counts the IDs that calls have been given.
	Issued uint64

	// Waited is the time that calls have spent waiting for the store, added together.
	Waited time.Duration
}

// Status reports on the generator. It never waits for the store.
func (g *Generator) Status() Status {
	g.lock()
	defer g.unlock()
	return Status{
		Healthy:  g.ended == nil && g.failures == 0,
		Err:      cmp.Or(g.ended, g.failure),
		Reserve:  g.buffer.size,
		Failures: g.failures,
		Issued:   uint64(g.buffer.issued + g.unbuffered),
		Waited:   time.Duration(g.waited.Load()),
	}
}
