// Package window hands out a run of consecutive numbers without a lock.
package window

import "sync/atomic"

// shut is above every limit, and too far below overflow for takers to get there.
const shut = 1 << 63

// A Window is a run of positive numbers that any goroutine may take from. Its
// owner opens and shuts it under a lock of its own. The zero Window is empty.
//
// A taker may sleep for any time between reading the limit and adding to the
// count. That is safe because limits never decrease: a number at or below an old
// limit is also within the window that the count belongs to by then.
type Window struct {
	limit atomic.Uint64
	_     [120]byte // Takers only read the limit, so it gets its own cache line.
	count atomic.Uint64
	_     [120]byte
}

// Take returns the next number, if the window is open and has one.
func (w *Window) Take() (int64, bool) {
	limit := w.limit.Load()
	n := w.count.Add(1)
	return int64(n), n <= limit
}

// TakeRun returns the first of n consecutive numbers, if the window has them.
func (w *Window) TakeRun(n int) (int64, bool) {
	limit := w.limit.Load()
	if w.count.Load()+uint64(n) > limit { // Leave what there is for others.
		return 0, false
	}
	last := w.count.Add(uint64(n))
	return int64(last) - int64(n) + 1, last <= limit
}

// Open offers the numbers in (after, limit]. The window must be shut, and limit
// must be at least every earlier one.
func (w *Window) Open(after, limit int64) {
	w.limit.Store(uint64(limit))
	w.count.Store(uint64(after))
}

// Shut stops all taking at once. If the window was open, it returns the last
// number that may have been taken.
func (w *Window) Shut() (last int64, wasOpen bool) {
	n := w.count.Swap(shut)
	return int64(min(n, w.limit.Load())), n < shut
}
