//go:build go1.25

package assigner

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

var errDown = errors.New("connection refused")

// A rig runs generators on fake time, with a store and clocks that a test can
// break. Real databases cannot give exact waits, nor an hour in an instant.
type rig struct {
	*memoryStore
	*host
	t      *testing.T
	layout snowflake.Layout
	store  Store // the rig, or a wrapper of it

	down, silent          atomic.Bool
	storeShift, hostShift atomic.Int64 // added to the wall clocks
	swaps, timers         atomic.Int64

	logMu  sync.Mutex
	logged []string
}

func withRig(t *testing.T, f func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{memoryStore: newMemoryStore(), host: newHost(), t: t, layout: snowflake.Twitter()}
		r.layout.Epoch = time.Now().AddDate(-1, 0, 0)
		r.store = r
		f(t, r)
	})
}

func (r *rig) tryOpen(ctx context.Context, opts ...Option) (*Generator, error) {
	cfg, err := newConfig(append([]Option{WithLayout(r.layout), WithLogger(slog.New(r))}, opts...))
	if err != nil {
		return nil, err
	}
	g, err := start(ctx, r, r.store, cfg)
	if err == nil {
		r.t.Cleanup(func() { g.Close() })
	}
	return g, err
}

func (r *rig) open(opts ...Option) *Generator {
	r.t.Helper()
	g, err := r.tryOpen(r.t.Context(), opts...)
	if err != nil {
		r.t.Fatal(err)
	}
	return g
}

// take returns n IDs and how long they took.
func (r *rig) take(g *Generator, n int) ([]sqltype.ID, time.Duration) {
	r.t.Helper()
	ids, start := make([]sqltype.ID, n), time.Now()
	if err := g.Fill(r.t.Context(), ids); err != nil {
		r.t.Fatal(err)
	}
	return ids, time.Since(start)
}

// age is how far an ID's time is behind the store's clock.
func (r *rig) age(id sqltype.ID) time.Duration {
	return time.Now().Add(time.Duration(r.storeShift.Load())).Sub(r.layout.Decode(id).Time)
}

func (r *rig) wantFresh(g *Generator) sqltype.ID {
	r.t.Helper()
	ids, took := r.take(g, 1)
	if age := r.age(ids[0]); age.Abs() > r.layout.Tick+time.Millisecond || took != 0 || !g.Status().Healthy {
		r.t.Fatalf("an ID took %v and is %v old; the status is %+v", took, age, g.Status())
	}
	return ids[0]
}

func (r *rig) wantLog(want ...string) {
	r.t.Helper()
	synctest.Wait()
	r.logMu.Lock()
	defer r.logMu.Unlock()
	if !slices.Equal(r.logged, want) {
		r.t.Fatalf("logged %q; want %q", r.logged, want)
	}
	r.logged = nil
}

func (r *rig) shiftClocks(d time.Duration) {
	r.storeShift.Add(int64(d))
	r.hostShift.Add(int64(d))
}

func (r *rig) now() instant {
	t := r.host.now()
	t.wall += time.Duration(r.hostShift.Load())
	return t
}

func (r *rig) afterFunc(d time.Duration, f func()) timer {
	r.timers.Add(1)
	return r.host.afterFunc(d, f)
}

func (r *rig) Now(context.Context) (time.Time, error) {
	if r.down.Load() {
		return time.Time{}, errDown
	}
	return time.Now().Add(time.Duration(r.storeShift.Load())), nil
}

func (r *rig) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	if r.down.Load() {
		return false, errDown
	}
	r.swaps.Add(1)
	return r.memoryStore.Swap(ctx, namespace, old, next)
}

func (r *rig) Handle(_ context.Context, record slog.Record) error {
	r.logMu.Lock()
	defer r.logMu.Unlock()
	r.logged = append(r.logged, record.Message)
	return nil
}

func (*rig) Enabled(context.Context, slog.Level) bool { return true }
func (r *rig) WithAttrs([]slog.Attr) slog.Handler     { return r }
func (r *rig) WithGroup(string) slog.Handler          { return r }
