// Package window gives out a run of consecutive numbers without a lock.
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
func (w *Window) Take() (int64, bool) { return w.take(1, w.limit.Load()) }

// TakeRun returns the first of n consecutive numbers, if the window has them.
func (w *Window) TakeRun(n int) (int64, bool) {
	limit := w.limit.Load()
	if w.count.Load()+uint64(n) > limit { // Leave what there is for others.
		return 0, false
	}
	return w.take(uint64(n), limit)
}

func (w *Window) take(n, limit uint64) (first int64, ok bool) {
	last := w.count.Add(n)
	return int64(last - n + 1), last <= limit
}

// Open offers the numbers in (after, limit]. The window must be shut, and limit
// must be at least every earlier one.
func (w *Window) Open(after, limit int64) {
	w.count.Store(uint64(after)) // first, or the zero Window would offer 1
	w.limit.Store(uint64(limit))
}

// Shut stops all taking from an open window at once, and returns the last number
// that may have been taken.
func (w *Window) Shut() int64 {
	return int64(min(w.count.Swap(shut), w.limit.Load()))
}
