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
// only IDs that nobody else will be given, so uniqueness depends on no clock.
// Clocks decide only how well IDs are ordered and when a worker is reused.
//
// It does depend on three things:
//   - Every writer to a table leases from one store and one namespace, or has a
//     fixed worker outside Firn's range. Two namespaces issue the same IDs.
//   - The store never loses a write that it has acknowledged.
//   - The memory of a running process is not cloned.
package assigner
