package segment

import (
	"slices"
	"sync/atomic"

	"github.com/firnid/firn/internal/window"
)

// A hand is the IDs that a generator has been granted and has not issued, oldest
// first. Between open and shut, the first run is on offer without a lock, and the
// other methods must not be called.
type hand struct {
	top atomic.Pointer[tray] // trays[0] as of the last open

	trays  []*tray // never empty
	size   int64   // IDs in the trays
	mark   int64   // a size below this calls for another range
	issued int64
}

// A tray gives a run a window of its own. Its limit never changes, so a caller
// that is paused while the hand moves on skips no number.
type tray struct {
	window window.Window
	plain  bool // whether a rank is its own ID
	run
}

func (h *hand) push(r run) {
	h.trays = append(h.trays, &tray{plain: r.master.shape == shape{stride: 1}, run: r})
	h.size += r.len()
}

func (h *hand) open() {
	t := h.trays[0]
	t.window.Open(t.after, t.last)
	h.top.Store(t)
}

func (h *hand) shut() {
	t := h.trays[0]
	h.spend(t.window.Shut() - t.after)
}

// spend removes up to n IDs from the first run.
func (h *hand) spend(n int64) run {
	r := h.trays[0].cut(n)
	h.size -= r.len()
	h.issued += r.len()
	return r
}

// add puts r last, and sets the mark. The final mark IDs are a run of their own, so
// the caller who reaches them finds the window empty and asks for more.
func (h *hand) add(r run, mark int64) {
	h.mark = mark
	h.push(r.cut(max(r.len()-mark, 0)))
	h.push(r)
}

// deal appends the next n IDs to runs. The hand must have them.
func (h *hand) deal(runs []run, n int64) []run {
	for n > 0 {
		if h.trays[0].len() == 0 {
			h.trays = slices.Delete(h.trays, 0, 1)
			continue
		}
		r := h.spend(n)
		runs, n = append(runs, r), n-r.len()
	}
	return runs
}

func (h *hand) low() bool { return h.size < h.mark }

// drop discards the runs of the masters that match.
func (h *hand) drop(match func(*master) bool) {
	for _, t := range h.trays {
		if match(t.master) {
			h.size -= t.cut(t.len()).len()
		}
	}
}
