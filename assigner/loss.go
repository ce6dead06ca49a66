package assigner

import (
	"fmt"

	"github.com/firnid/firn/assigner/internal/mint"
)

// A lostError says that a lease's record has another owner, or none.
type lostError struct{ ours, current Record }

// taken reports whether another process has claimed the worker since. If not, the store
// has gone back to before this lease.
func (e lostError) taken() bool {
	return e.current.Until >= e.ours.Until || e.current.Claimed.After(e.ours.Claimed)
}

func (e lostError) Error() string {
	switch {
	case e.taken():
		return fmt.Sprintf("worker %d was last claimed by process %d on %q", e.ours.Worker, e.current.PID, e.current.Host)
	case e.current.Until == 0:
		return fmt.Sprintf("the record of worker %d was deleted, or lost in a failover", e.ours.Worker)
	}
	return fmt.Sprintf("the record of worker %d went back, as after a failover or a restore", e.ours.Worker)
}

// lose gives up the lease. If the store only forgot it, the fence protects the span,
// which then serves callers during the next claim.
func (r *renewer) lose(loss lostError) {
	r.former, r.lease = *r.lease, nil
	if r.raiseIfTakenEarly(loss) {
		r.former.forgotten = max(r.former.forgotten, loss.ours.Until)
	}
	if loss.taken() || !r.store.hasFence() {
		r.dropSpan()
	}
	r.lost.Raise(r.cfg.log, "firn: lost the lease; claiming a worker again", loss)
}

func (r *renewer) dropSpan() { r.publish(func() { r.g.minter.Grant(mint.Span{}) }) }

// raiseIfTakenEarly logs the one loss that can do harm: the store forgot the lease, and
// granted its worker to another process before the lease ended.
func (r *renewer) raiseIfTakenEarly(loss lostError) bool {
	early := loss.taken() && loss.current.Claimed.Before(tickTime(r.cfg.layout, loss.ours.Until))
	if early {
		r.cfg.log.Error("firn: the store lost a write and gave this worker to another process before its lease ended; "+
			"this can repeat IDs unless that process is above a fence", "error", loss)
	}
	return early
}
