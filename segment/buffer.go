package segment

import (
	"slices"
	"sync/atomic"

	"github.com/firnid/firn/internal/window"
)

// A buffer is the IDs that a generator has been granted and has not issued, oldest
// first. Between open and shut, the first run is on offer without a lock, and the
// other methods must not be called.
type buffer struct {
	top atomic.Pointer[chunk] // chunks[0] as of the last open

	chunks []*chunk // never empty
	size   int64    // IDs in the chunks
	mark   int64    // a size below this calls for another range
	issued int64
}

// A chunk gives a run a window of its own. Its limit never changes, so a caller
// that is paused while the buffer moves on skips no number.
type chunk struct {
	window window.Window
	plain  bool // whether a rank is its own ID
	run
}

func (h *buffer) push(r run) {
	h.chunks = append(h.chunks, &chunk{plain: r.master.shape == shape{stride: 1}, run: r})
	h.size += r.len()
}

func (h *buffer) open() {
	t := h.chunks[0]
	t.window.Open(t.after, t.last)
	h.top.Store(t)
}

func (h *buffer) shut() {
	t := h.chunks[0]
	h.spend(t.window.Shut() - t.after)
}

// spend removes up to n IDs from the first run.
func (h *buffer) spend(n int64) run {
	r := h.chunks[0].cut(n)
	h.size -= r.len()
	h.issued += r.len()
	return r
}

// add puts r last, and sets the mark. The final mark IDs are a run of their own, so
// the caller who reaches them finds the window empty and asks for more.
func (h *buffer) add(r run, mark int64) {
	h.mark = mark
	h.push(r.cut(max(r.len()-mark, 0)))
	h.push(r)
}

// issue appends the next n IDs to runs. The buffer must have them.
func (h *buffer) issue(runs []run, n int64) []run {
	for n > 0 {
		if h.chunks[0].len() == 0 {
			h.chunks = slices.Delete(h.chunks, 0, 1)
			continue
		}
		r := h.spend(n)
		runs, n = append(runs, r), n-r.len()
	}
	return runs
}

func (h *buffer) low() bool { return h.size < h.mark }

// drop discards the runs of the masters that match.
func (h *buffer) drop(match func(*master) bool) {
	for _, t := range h.chunks {
		if match(t.master) {
			h.size -= t.cut(t.len()).len()
		}
	}
}
