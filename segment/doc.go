// Package segment issues short, dense IDs with no clock in them, such as order
// numbers, from a named counter in an SQL table or in Redis. [OpenDaily] puts the
// date in front of a count that restarts each day.
//
// # Why IDs do not repeat
//
// A counter is one number that only rises. A generator adds n to it in one atomic,
// durable write, and owns the n numbers that it passed over. It issues each at most
// once and never gives any back. A write that fails, or whose reply is lost or
// late, grants nothing, so every such fault costs only a gap.
//
// Several masters each keep a counter, and each counter yields only the numbers
// with its own remainder. Random low bits are added after the count, and so cannot
// make two IDs equal. Both settings are stored with the counter and compared at
// every write.
//
// # When the store loses writes
//
// A failover or a restore can put a counter back. Two rules cover that:
//
//   - Jump. The store keeps its server's identity beside the counter, and the first
//     write on another server skips many numbers. See [Jumper] and [WithJump].
//   - Repair. A generator whose write finds the counter lower or missing drops its
//     buffer, and raises the counter one jump above all that it has seen. It also
//     looks at Close and, except on SQLite, every ten seconds.
//
// What is still assumed: fewer numbers are lost than one jump, the store is not put
// back with the same identity, and a running process's memory is not cloned. Repair
// limits the damage if either of the first two is false.
package segment
