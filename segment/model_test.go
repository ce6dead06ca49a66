//go:build go1.25

package segment_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/segment"
)

var modelSeeds = flag.Uint64("model.seeds", 200, "how many histories TestLostWritesRepeatNoID plays")

// The model states the documented jump for itself.
const (
	million   = 1_000_000
	nextCheck = 11 * time.Second
)

// Each seed is a history of three processes, on a store that loses as much as the
// manual allows.
func TestLostWritesRepeatNoID(t *testing.T) {
	for seed := range *modelSeeds {
		synctest.Test(t, func(t *testing.T) {
			w := &world{T: t, random: rand.New(rand.NewPCG(seed, 0)), primary: newFakeStore()}
			w.stride = 1 + w.random.Int64N(3)
			defer func() {
				if t.Failed() {
					t.Logf("seed %d: %q", seed, w.events)
				}
			}()
			w.play()
		})
	}
}

type world struct {
	*testing.T
	random    *rand.Rand
	stride    int64
	processes [3]*process
	issued    []segment.Range
	events    []string

	mu      sync.Mutex
	primary *fakeStore
	stale   *fakeStore // answers reads, unless it is nil
	backups []backup   // the state after each write
	largest int64      // range that the primary knows of
	highest int64      // number that any server has granted
	intact  bool       // nothing has been lost since the last jump or repair
}

type backup struct {
	*fakeStore
	last, largest int64
}

// A process is a generator and its connection to the store.
type process struct {
	segment.Store
	w       *world
	g       *segment.Generator
	old     *fakeStore // a former primary that it is connected to
	granted int64      // the end of its last range
}

func (p *process) Get(ctx context.Context, name string) (segment.Counter, error) {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	return cmp.Or(p.w.stale, p.old, p.w.primary).Get(ctx, name)
}

func (p *process) Create(ctx context.Context, c segment.Counter) error {
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	return cmp.Or(p.old, p.w.primary).Create(ctx, c)
}

func (p *process) AdvanceOrJump(ctx context.Context, r segment.Request) (segment.Grant, error) {
	w := p.w
	w.mu.Lock()
	defer w.mu.Unlock()
	g, err := cmp.Or(p.old, w.primary).AdvanceOrJump(ctx, r)
	if w.intact && g.Last != w.highest+r.N {
		w.Errorf("nothing was lost, and a range of %d took the counter from %d to %d (%v)", r.N, w.highest, g.Last, err)
	}
	if err == nil {
		p.granted, w.highest = g.Last, max(w.highest, g.Last)
	}
	if err == nil && p.old == nil {
		w.largest = max(w.largest, r.N)
		w.backups = append(w.backups, backup{w.primary.Replica(), g.Last, w.largest})
	}
	return g, err
}

// do changes the world, and lets the generators settle.
func (w *world) do(change func()) {
	w.mu.Lock()
	change()
	w.mu.Unlock()
	synctest.Wait()
}

func (w *world) note(format string, args ...any) {
	w.events = append(w.events, fmt.Sprintf(format, args...))
}

func (w *world) play() {
	for i := range w.processes {
		w.restart(i)
	}
	for range 40 {
		switch i := w.random.IntN(len(w.processes)); w.random.IntN(12) {
		case 0, 1:
			w.restart(i)
		case 2, 3:
			w.failover()
		case 4:
			w.splitBrain()
		case 5:
			w.restore(i)
		case 6:
			w.readStale(i)
		case 7, 8:
			w.takeRange(i, 1+w.random.Int64N(million/2))
		default:
			w.take(i)
		}
	}
	slices.SortFunc(w.issued, func(a, b segment.Range) int { return cmp.Compare(a.After, b.After) })
	for i := 1; i < len(w.issued); i++ {
		if a, b := w.issued[i-1], w.issued[i]; b.After < a.Last {
			w.Fatalf("%+v and %+v were both issued", a, b)
		}
	}
}

func (w *world) restart(i int) {
	w.note("restart %d", i)
	if p := w.processes[i]; p != nil {
		check(w.T, p.g.Close())
	}
	p, opts := &process{w: w}, []segment.Option{segment.WithRemainder(0, w.stride), segment.WithStep(20)}
	if i == 0 {
		opts = append(opts, segment.WithoutCache())
	}
	p.g, w.processes[i] = open(w.T, p, opts...), p
	w.take(i)
}

func (w *world) take(i int) {
	w.note("take %d", i)
	for _, id := range take(w.T, w.processes[i].g, 1+w.random.IntN(30)) {
		w.issued = append(w.issued, segment.Range{After: id - 1, Last: id})
	}
	synctest.Wait()
}

func (w *world) takeRange(i int, n int64) {
	w.note("range %d of %d", i, n)
	r, err := w.processes[i].g.NextRangeOf(w.Context(), n)
	check(w.T, err)
	w.issued = append(w.issued, r)
	synctest.Wait()
	w.do(func() { w.intact = w.processes[i].old == nil && w.processes[i].granted == w.highest })
}

// rewind puts back a random one of the backups that are allowed, and reports whether
// there was one.
func (w *world) rewind(allowed func(backup) bool, put func(backup)) (ok bool) {
	w.do(func() {
		candidates := slices.DeleteFunc(slices.Clone(w.backups), func(b backup) bool { return !allowed(b) })
		if ok = len(candidates) > 0; ok {
			b := candidates[w.random.IntN(len(candidates))]
			w.note("back from %d to %d", w.highest, b.last)
			w.largest, w.intact = b.largest, false
			put(b)
		}
	})
	return ok
}

// promote loses up to one jump of numbers, less a margin.
func (w *world) promote(margin int64) bool {
	return w.rewind(func(b backup) bool { return w.highest-b.last+margin <= max(million*w.stride, 16*b.largest) },
		func(b backup) { w.primary = b.Replica() })
}

// A process that has just started knows nothing of the old server.
func (w *world) failover() {
	w.note("failover")
	i := w.random.IntN(len(w.processes))
	fresh := w.random.IntN(2) == 0
	if fresh {
		check(w.T, w.processes[i].g.Close())
	}
	if w.promote(0); fresh {
		w.restart(i)
	}
}

// The processes move between two primaries, and then find the new one again.
func (w *world) splitBrain() {
	w.note("split brain")
	w.takeRange(0, 1)
	old := w.primary
	if !w.promote(million / 2) {
		return
	}
	for range 8 {
		i := w.random.IntN(len(w.processes))
		w.do(func() { w.processes[i].old = []*fakeStore{nil, old}[w.random.IntN(2)] })
		w.take(i)
	}
	for _, p := range w.processes {
		w.do(func() { p.old = nil })
	}
	time.Sleep(nextCheck)
	w.takeRange(0, 1)
}

// The store goes back, or loses the counter, and keeps its identity. Process i notices,
// in one of three ways, before any other asks for a range.
func (w *world) restore(i int) {
	w.note("restore")
	allowed := func(b backup) bool {
		return w.processes[i].granted > b.last && !slices.ContainsFunc(w.processes[:], func(p *process) bool {
			return w.highest-max(p.granted, b.last) > million*w.stride
		})
	}
	deleted := backup{fakeStore: newFakeStore()}
	if !w.rewind(allowed, func(b backup) {
		if w.random.IntN(4) == 0 && allowed(deleted) {
			b, w.largest = deleted, 0
		}
		w.primary.Restore(b.fakeStore)
	}) {
		return
	}
	switch w.random.IntN(3) {
	case 0:
		w.takeRange(i, 1)
	case 1:
		w.restart(i)
	default:
		time.Sleep(nextCheck)
		synctest.Wait()
		w.restart(w.random.IntN(len(w.processes)))
	}
}

func (w *world) readStale(i int) {
	w.note("stale reads")
	w.do(func() { w.stale = []*fakeStore{newFakeStore(), w.backups[0].fakeStore}[w.random.IntN(2)] })
	time.Sleep(nextCheck)
	w.take(i)
	w.do(func() { w.stale = nil })
}
