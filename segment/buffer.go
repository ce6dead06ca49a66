package segment

import (
	"slices"
	"sync/atomic"

	"github.com/firnid/firn/internal/window"
)

// A run is the ranks in (after, last] of one master.
type run struct {
	master      *master
	shape       *shape
	after, last int64
}

func (r run) len() int64 { return r.last - r.after }

// cut removes the first n ranks of r, or all if it has fewer, and returns them.
func (r *run) cut(n int64) run {
	head := *r
	head.last = r.after + min(n, r.len())
	r.after = head.last
	return head
}

// A buffer is the IDs that a generator has been granted and has not issued, oldest
// first. Between open and shut, the first run is on offer without a lock, and the
// other methods must not be called.
type buffer struct {
	top atomic.Pointer[chunk] // chunks[0] as of the last open

	chunks []*chunk // never empty
	size   int64    // IDs in the chunks
	mark   int64    // a size below this calls for another range
	issued int64

	// On a SQLite file a write in the background can fail the application's transaction. So there
	// a low buffer is refilled while a caller waits, as soon as idle says that no transaction is open.
	idle func() bool // nil on any other store
}

// A chunk gives a run a window of its own. Its limit never falls, so a caller
// that is paused while the buffer moves on skips no number.
type chunk struct {
	window window.Window
	plain  bool // whether a rank is its own ID
	run
}

func (b *buffer) push(r run) {
	b.chunks = append(b.chunks, &chunk{plain: *r.shape == shape{stride: 1}, run: r})
	b.size += r.len()
}

func (b *buffer) open() {
	c := b.chunks[0]
	if c.shape.digits > 0 || b.idle != nil && len(b.chunks) == 1 { // Offer nothing: each call must first look at the date or the pool.
		c.window.Open(c.after, c.after)
	} else {
		c.window.Open(c.after, c.last)
	}
	b.top.Store(c)
}

func (b *buffer) shut() {
	c := b.chunks[0]
	b.spend(c.window.Shut() - c.after)
}

// spend removes up to n IDs from the first run.
func (b *buffer) spend(n int64) run {
	r := b.chunks[0].cut(n)
	b.size -= r.len()
	b.issued += r.len()
	return r
}

// add puts r last, and sets the mark. The final mark IDs are a run of their own, so
// the caller who reaches them finds the window empty and asks for more.
func (b *buffer) add(r run, mark int64) {
	b.mark = mark
	b.push(r.cut(max(r.len()-mark, 0)))
	b.push(r)
}

// issue appends the next n IDs to runs. The buffer must have them.
func (b *buffer) issue(runs []run, n int64) []run {
	for n > 0 {
		if b.chunks[0].len() == 0 {
			b.chunks = slices.Delete(b.chunks, 0, 1)
			continue
		}
		r := b.spend(n)
		runs, n = append(runs, r), n-r.len()
	}
	return runs
}

func (b *buffer) low() bool { return b.size < b.mark }

// urgent reports whether to refill in the background. On a SQLite file that waits until
// half of the mark is gone with no idle moment.
func (b *buffer) urgent() bool { return b.low() && (b.idle == nil || 2*b.size < b.mark) }

// drop discards the runs that match.
func (b *buffer) drop(match func(run) bool) {
	for _, c := range b.chunks {
		if c.len() > 0 && match(c.run) {
			b.size -= c.cut(c.len()).len()
		}
	}
}
