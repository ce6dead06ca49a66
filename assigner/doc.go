// Package assigner issues snowflake IDs from a worker that it leases from a
// database table, or from another [Store].
//
//	ids, err := assigner.Open(ctx, db)
//	...
//	defer ids.Close()
//
// A lease is not "worker 7 until my timer runs out". It is a span of ticks on a
// worker: successive owners get disjoint spans, and a generator mints only inside
// a span that the store has confirmed. A process that wakes an hour late can issue
// only IDs that nobody else will be given. Clocks decide only how well IDs are ordered
// and when a worker is reused.
//
// When a failover or a restore loses writes, new spans start above a fence, beyond all
// that can have been lost. Their timestamps are early for about one lease.
//
// Uniqueness depends on three things:
//   - Every writer to a table leases from one store and one namespace, or has a
//     fixed worker outside Firn's range. Two namespaces issue the same IDs.
//   - The store loses an acknowledged write only if it is a [FailoverStore] and then
//     reports a new server, whose clock is at most a second behind the old one's.
//     docs/guarantees.md has the details.
//   - The memory of a running process is not cloned.
package assigner
