package segment

import (
	"context"
	"math"
)

const (
	defaultJump = 1_000_000

	// A jump covers at least jumpRanges of the largest range, and takes at most one
	// part in jumpShare of the numbers that are left.
	jumpRanges = 16
	jumpShare  = 16
)

// MaxDayJumps is the most jumps of one day that a [Jumper] repeats on the next.
const MaxDayJumps = 8

// A Jumper is a Store that can tell when another server has taken over, as after a
// failover, and so may have lost the latest writes. Firn's SQL and Redis stores are
// Jumpers. A wrapper around one must pass AdvanceOrJump on, or its counters get
// repair only.
type Jumper interface {
	Store

	// AdvanceOrJump is Advance(r.Name, r.Floor, r.N) with these additions, all in the
	// same atomic write:
	//
	//   - It keeps, with the counter, the largest r.Jump that it was ever given.
	//   - It reads the identity of the server that takes the write, and keeps it with
	//     the counter too.
	//   - If that differs from the identity kept before, or else from a non-empty
	//     r.Server when none was kept, it also adds min(largest jump, r.MaxJump).
	//   - If r.Day is not zero, it counts those jumps, up to [MaxDayJumps]. Before that, if
	//     Last was below r.Day, it adds min(largest jump, r.MaxDayJump) for each one
	//     counted, and clears the count. The old server may have begun that day too.
	//
	// Get and List show nothing of this.
	AdvanceOrJump(ctx context.Context, r Request) (Grant, error)
}

// A Request is one write to a [Jumper]. No number in it is negative.
type Request struct {
	Name          string
	Floor, N      int64
	Jump, MaxJump int64
	Server        string // of the caller's last Grant

	// For a daily counter only. Day is the value at which the day of Floor begins.
	Day, MaxDayJump int64
}

// A Grant is a [Jumper]'s reply.
type Grant struct {
	Counter        // as the write left it
	Server  string // the server's identity; "" if it has none
	Jump    int64  // the largest jump kept
	Skipped int64  // how far this write jumped

	// Unsaved is why the identity could not be kept, if the write succeeded without that.
	Unsaved error
}

// advanceOrJump uses the best write that store has.
func advanceOrJump(ctx context.Context, store Store, r Request) (Grant, error) {
	if j, ok := store.(Jumper); ok {
		return j.AdvanceOrJump(ctx, r)
	}
	c, err := store.Advance(ctx, r.Name, r.Floor, r.N)
	return Grant{Counter: c}, err
}

// jumps returns the jump that this generator asks for, and the largest that it allows
// when the counter has room numbers left.
func (c *counter) jumps(room int64) (want, limit int64) {
	if c.statedJump >= 0 {
		want = times(c.statedJump, c.shape.stride)
		return want, min(want, room)
	}
	// Rounded up, so that the last few numbers get a jump too.
	return max(defaultJump*c.shape.stride, c.largestJump), room/jumpShare + min(room%jumpShare, 1)
}

// times returns a*b, or the largest int64 if that is less. b is positive.
func times(a, b int64) int64 {
	if a > math.MaxInt64/b {
		return math.MaxInt64
	}
	return a * b
}
