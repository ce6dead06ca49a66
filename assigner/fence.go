package assigner

// This file keeps IDs unique when a failover or a restore puts the store back to an
// earlier state, so that it forgets spans that are still in use.
//
// No span ends later than one lease after it was granted. So all that were forgotten
// end at or below the fence: the time at which the new server was first seen, plus the
// longest lease in use, plus a margin for the two servers' clocks.
//
//  1. The first process to see a new server stores its identity and the fence, in one
//     conditional write.
//  2. A write that replaces an expired record grants nothing at or below the fence. That
//     is every claim, and a renewal that comes late. A record that has not expired was
//     never free to claim, so no forgotten span can overlap its renewal.
//  3. "Expired" is judged by the stored record that the write replaced, at the time of the
//     write by the store's clock, and not by the span that the holder remembers.
//  4. The identity comes with the write, and the fence is read after it, before the span
//     is used.
//  5. A span above the fence still ends one lease from now, or the next fence would miss
//     it. So it starts narrow, and renewals widen it.
//
// In a split brain the old server goes on granting, which no fence can bound. So each
// change of server moves claims to the other half of the workers; see choose.go.

import (
	"context"
	"fmt"
	"time"

	"github.com/firnid/firn/internal/sqldb"
)

// clockMargin is how far a new server's clock may be behind the old one's.
const clockMargin = time.Second

// A fence is what a namespace remembers about its servers. The zero fence stops nothing.
type fence struct {
	tick    int64
	lease   int64  // the longest in use, in ticks
	server  string // a digest of the last identity seen, or ""
	birth   sqldb.Birth
	changes int // of server
}

// meet returns f with what it should remember of s, and reports whether s has replaced f's server.
func (f fence) meet(s Server) (_ fence, replaced bool) {
	if s.ID == "" {
		return f, false
	}
	server := digest(s.ID)
	// Where the birth shows no change, the digest stays, for older releases that compare only that.
	if replaced, f.birth = s.birth.Compare(f.birth, f.server != "" && f.server != server); replaced || f.server == "" {
		f.server = server
	}
	if replaced {
		f.changes++
	}
	return f, replaced
}

// applyFence must follow each write before its span is used (rules 2 to 4). After a
// renewal in good time on a known server, it asks the store nothing.
func (r *renewer) applyFence(ctx context.Context) error {
	if !r.store.hasFence() {
		return nil
	}
	l := r.lease
	expired := l.replaced <= r.tickAt(later(l.server.Now, r.time()).Add(clockMargin))
	if met, _ := r.fence.meet(l.server); expired || met != r.fence || l.forgotten > r.fence.tick {
		if err := r.updateFence(ctx); err != nil {
			return err
		}
	}
	if expired {
		l.fence = max(l.fence, r.fence.tick)
	}
	l.replaced = l.record.Until
	return nil
}

// updateFence sets r.fence to the stored fence, after it has brought that up to date (rule 1).
func (r *renewer) updateFence(ctx context.Context) error {
	for range 5 {
		stored, record, err := r.store.fence(ctx)
		if err != nil {
			return err
		}
		next, err := r.reviseFence(ctx, stored, record.Renewed)
		done := next == stored
		if err == nil && !done {
			done, err = r.store.swapFence(ctx, record, next, r.time())
		}
		if err != nil {
			return err
		}
		if done {
			r.fence = next
			return nil
		}
	}
	return fmt.Errorf("store the fence of namespace %q: other processes keep changing it", r.store.namespace)
}

// reviseFence adds what this process knows to the fence f, which was stored at the time written.
func (r *renewer) reviseFence(ctx context.Context, f fence, written time.Time) (fence, error) {
	l, known := r.lease, r.fence

	// A store can also go back with no new identity. Only a running process can see that.
	lost := max(l.forgotten, known.tick) > f.tick
	if f.changes < known.changes || f.server == "" && known.server != "" {
		lost, f.server, f.birth, f.changes = true, known.server, known.birth, known.changes
	}
	mayBeEmptied := f.server == "" && !l.server.Started.IsZero()
	f, replaced := f.meet(l.server)
	lost = lost || replaced

	switch own := r.cfg.leaseTicks; {
	case lost || mayBeEmptied:
		since := later(l.server.Now, r.time())
		if !lost && l.server.Started.Before(since) {
			since = l.server.Started
		}
		records, err := r.store.list(ctx)
		if err != nil {
			return f, err
		}
		f.lease = max(f.lease, own, r.longestLease(records))
		f.tick = max(f.tick, known.tick, l.forgotten, r.tickAt(since.Add(clockMargin))+f.lease)
	case f == fence{}: // The store has no identity, and has lost nothing.
	case own > f.lease:
		if f.tick > 0 { // A forgotten lease may have been as long as this one.
			f.tick += own - f.lease
		}
		f.lease = own
	case r.time().Sub(written) > leaseMemory:
		f.lease = own
	}

	return r.keepInReach(ctx, f)
}

// keepInReach handles a fence that is more than a lease ahead, because the clock has gone
// back since it was raised. Rule 5 then needs a longer lease.
func (r *renewer) keepInReach(ctx context.Context, f fence) (fence, error) {
	inReach := func() bool { return f.tick <= r.tickAt(r.time().Add(2*clockMargin))+f.lease }
	if inReach() {
		return f, nil
	}
	switch err := r.sample(ctx); { // This host may only have been frozen.
	case err != nil || inReach():
		return f, err
	case r.skew != nil: // One of the clocks is wrong, and must not misguide other processes.
		return f, r.skew
	case f.tick > r.tickAt(r.time().Add(2*maxLease)):
		return f, fmt.Errorf("%w: the fence of namespace %q is at %s, days ahead of the store's clock; correct that clock, or delete the fence's record",
			ErrClockSkew, r.store.namespace, formatTime(tickTime(r.cfg.layout, f.tick)))
	}
	f.lease = f.tick - r.position().now
	return f, nil
}

// leaseMemory is how long a lease counts as in use after its last sign.
const leaseMemory = 30 * 24 * time.Hour

// longestLease finds the leases of processes that do not store theirs in the fence, as
// the first release did not. A worker that is held to the layout's end has no lease.
func (r *renewer) longestLease(records []Record) (ticks int64) {
	now, final := r.time(), r.g.minter.FinalTick()
	for _, record := range records {
		if record.Owner != "" && record.Until < final && now.Sub(record.Renewed) < leaseMemory {
			ticks = max(ticks, record.Until-r.tickAt(record.Renewed))
		}
	}
	return min(ticks, int64(maxLease/r.cfg.layout.Tick))
}

// leaseTicks is how far from now a renewal may end its span (rule 5). While timestamps
// are early, a lease shorter than the fence's would not reach them.
func (r *renewer) leaseTicks(p position) int64 {
	if p.now < max(r.lease.span().After, p.catchUp) {
		return max(r.cfg.leaseTicks, r.fence.lease)
	}
	return r.cfg.leaseTicks
}
