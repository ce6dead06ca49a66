package assigner

import (
	"cmp"
	"time"

	"github.com/firnid/firn/internal/await"
)

// Status is a generator's state at one moment.
type Status struct {
	// Datacenter and Worker are those in new IDs. Worker is -1 without a lease.
	Datacenter, Worker int

	// Healthy means that IDs are issued at once, and their timestamps are not stale. A
	// degraded generator still issues them while Reserve is above zero.
	Healthy bool

	// Err is why the generator is degraded. While it is healthy, Err is nil or an
	// early warning: a renewal failed, or the store's clock is being ignored.
	Err error

	// Reserve is about how many IDs can be issued if the store stays away.
	Reserve int64

	// Early is how far timestamps are ahead of the store's clock because the store may
	// have lost writes. After a failover it is about one lease, and then falls to zero.
	Early time.Duration

	// ClockOffset is how far the generator's clock, which follows the store's, is ahead
	// of the host's.
	ClockOffset time.Duration

	// Failures counts the attempts to renew or claim since the last success.
	Failures int

	// Issued counts the IDs issued since Open.
	Issued uint64

	// Waited is the total time that callers have waited, for the store or the clock.
	Waited time.Duration
}

// Status reports on the generator. It never waits for the store.
func (g *Generator) Status() Status {
	g.lock()
	defer g.mu.Unlock()
	p := g.position()
	s := Status{
		Datacenter:  g.cfg.datacenter,
		Worker:      noWorker,
		Err:         g.failure,
		Early:       g.early(p),
		ClockOffset: g.cfg.layout.Epoch.Add(p.elapsed).Sub(p.at.time()),
		Failures:    g.failures,
		Issued:      g.minter.Issued(),
		Waited:      time.Duration(g.waited.Load()),
	}
	switch {
	case g.closed:
		s.Err = ErrClosed
	case p.now > g.minter.FinalTick():
		s.Err = errRanOut(g.cfg.layout)
	case p.held:
		_, s.Worker = splitWorker(g.cfg.layout, g.minter.Span().Worker)
		s.Healthy = p.now <= p.lastFresh && !p.onReserve
		s.Reserve = g.minter.Left(max(p.floor(), p.lastFresh+1))
	}
	if !s.Healthy {
		s.Err = cmp.Or(s.Err, await.ErrNoAnswer)
	}
	return s
}

// report records the outcome of an attempt for Status and the log, and returns
// how many have failed in a row.
func (r *renewer) report(err error) (failures int) {
	g, log := r.g, r.cfg.log
	g.lock()
	if err != nil {
		failures = g.failures + 1
	}
	g.failure, g.failures = cmp.Or(err, r.skew), failures
	inOutage := g.graceEnd != 0
	g.mu.Unlock()

	r.failing.Set(log, err, "firn: cannot renew the lease; retrying", "firn: the store is answering again")
	r.skewed.Set(log, r.skew, "firn: ignoring the store's clock", "firn: following the store's clock again")
	if r.lease != nil {
		r.lost.Clear(log.With("worker", r.lease.record.Worker), "firn: leased a new worker")
	}
	if !inOutage {
		g.reserve.Clear(log, "firn: timestamps are fresh again")
	}
	return failures
}
