// Package segment issues short, dense IDs with no clock in them, such as order
// numbers, from a named counter in an SQL table or in Redis.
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
// What is assumed is that the store keeps what it has acknowledged, and that a
// running process's memory is not cloned. A generator that sees its counter go
// back or vanish stops for good.
package segment
