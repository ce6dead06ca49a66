package assigner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A Past issues IDs for times in a period that is over, as for an import of old rows. It
// is safe for concurrent use, never waits, and needs no closing.
type Past struct {
	from, to time.Time
	layout   snowflake.Layout

	mu    sync.Mutex
	ticks *mint.Ticks
}

// ReservePast takes the period from from to to, inclusive, on a worker that has issued no
// ID since before from. Its IDs are never a generator's or another Past's, unless a failover
// loses that worker's record. It takes the options that [Open] does.
//
// The worker's past is then used up, so reserve a whole import at once, and older periods
// first. If no worker is left for the period, the error wraps [ErrNoFreeWorker].
func ReservePast(ctx context.Context, db *sql.DB, from, to time.Time, opts ...Option) (*Past, error) {
	return onSQL(ctx, db, opts, (&Past{from: from, to: to}).reserve)
}

// StoreReservePast is [ReservePast] on any other store.
func StoreReservePast(ctx context.Context, store Store, from, to time.Time, opts ...Option) (*Past, error) {
	return onStore(ctx, store, opts, (&Past{from: from, to: to}).reserve)
}

// At returns a new ID with the time t, or with the next tick that is not full. Times may come
// in any order. It fails for a time outside the period, and once IDs have spilled past the
// period's end by about a million, or to a lease after the time of the reservation.
func (p *Past) At(t time.Time) (sqltype.ID, error) {
	if p.ticks == nil || t.Before(p.from) || t.After(p.to) {
		return 0, fmt.Errorf("assigner: %s is outside the reserved period, %s", formatTime(t), p.period())
	}
	tick := tickAt(p.layout, t)
	p.mu.Lock()
	id, ok := p.ticks.Take(tick)
	p.mu.Unlock()
	if !ok {
		return 0, fmt.Errorf("assigner: the IDs from %s to the end of the reserved period are used up; reserve it again", formatTime(t))
	}
	return id, nil
}

func (p *Past) period() string { return formatTime(p.from) + " to " + formatTime(p.to) }

// reserve is a claim and a release, as in lease.go.
func (p *Past) reserve(ctx context.Context, store Store, cfg config) (*Past, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	l, s := cfg.layout, namespaceStore{withLeaseFile(store, cfg.namespace, cfg.layout), cfg.namespace}
	now, err := s.now(ctx)
	switch {
	case err != nil:
		return nil, err
	case p.to.Before(p.from):
		return nil, fmt.Errorf("the period %s ends before it begins", p.period())
	case p.from.Before(l.Epoch) || !p.to.Before(l.End()):
		return nil, fmt.Errorf("the period %s is outside %v, which lasts from %s to %s", p.period(), l, formatTime(l.Epoch), formatTime(l.End()))
	case p.to.After(now.Add(cfg.lease)): // No span may, or the fence would miss it.
		return nil, fmt.Errorf("the period %s is not over: the store's clock says %s", p.period(), formatTime(now))
	}
	ownRange, err := s.pin(ctx, &cfg)
	if err != nil {
		return nil, err
	}

	const spill = 1 << 20 // IDs past the period's end, for rows that all have its last time
	after := max(tickAt(l, p.from)-1, 0)
	until := min(tickAt(l, p.to)+spill>>l.SequenceBits+1, tickAt(l, now.Add(cfg.lease)))
	for {
		records, err := s.list(ctx)
		if err != nil {
			return nil, err
		}
		old, found := unusedAfter(after, cfg.pool(), records)
		if !found {
			return nil, fmt.Errorf("%w: workers %d to %d have all been used since %s; start the period later, or widen the range with WithWorkers",
				ErrNoFreeWorker, cfg.firstWorker, cfg.lastWorker, formatTime(p.from))
		}
		lease, err := claim(ctx, s, old, newRecord(old.Worker, until, hostField(ownRange), now))
		if errors.Is(err, errTaken) && ctx.Err() == nil {
			continue
		} else if err != nil {
			return nil, err
		}
		_ = lease.release(ctx, until) // If this fails, the claim stands and has expired.
		p.layout, p.ticks = l, mint.NewTicks(l, mint.Span{Worker: old.Worker, After: after, Until: until})
		return p, nil
	}
}

// unusedAfter returns a worker whose record ends by tick. It prefers those that generators
// leave, whose records a failover is least likely to have lost, and then the one whose
// past is shortest. High numbers come first, because other systems mostly have low ones.
func unusedAfter(tick int64, pool workerRange, sorted []Record) (best Record, found bool) {
	usual := pool.usual()
	for _, workers := range []workerRange{{usual.end(), pool.end() - usual.end()}, {pool.first, usual.first - pool.first}, pool} {
		within := workers.of(sorted)
		for _, r := range within {
			if r.Until <= tick && r.Until >= best.Until {
				best, found = r, true
			}
		}
		if found {
			return best, true
		}
		if absent := workers.count - len(within); absent > 0 {
			return Record{Worker: nthAbsent(within, workers.first, absent-1)}, true
		}
	}
	return Record{}, false
}
