// Package failover_test tests the fence on real promotions, restores and clusters. Most tests
// repeat their steps on a store that hides its server, and require duplicates there.
package failover_test

import (
	"context"
	"flag"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for servers, so cores are not the limit.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	testdb.Main(m)
}

// longLease needs no renewal during a test, however busy the machine is.
const longLease = 10 * time.Minute

// layout has such long ticks that two owners of a worker cannot miss each other.
var layout = func() snowflake.Layout {
	l := snowflake.Twitter()
	l.Tick, l.SequenceBits = 50*time.Millisecond, 8
	return l
}()

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unidentified is a store with no fence, because it cannot tell its servers apart.
type unidentified struct{ assigner.FailoverStore }

func (s unidentified) SwapAndIdentify(ctx context.Context, namespace string, old, next assigner.Record) (bool, assigner.Server, error) {
	swapped, server, err := s.FailoverStore.SwapAndIdentify(ctx, namespace, old, next)
	return swapped, assigner.Server{Now: server.Now}, err
}

// A fleet is the generators of one namespace, and all that they issue.
type fleet struct {
	t         *testing.T
	namespace string
	workers   int
	lease     time.Duration
	batch     int  // IDs for each call
	unfenced  bool // the control

	members []*member
	mu      sync.Mutex
	issued  []sqltype.ID
}

func newFleet(t *testing.T, namespace string, workers int) *fleet {
	return &fleet{t: t, namespace: namespace, workers: workers, lease: longLease, batch: 40}
}

// withControl returns a fleet, and another like it that has no fence.
func withControl(t *testing.T, namespace string, workers int) []*fleet {
	control := newFleet(t, namespace+"-control", workers)
	control.unfenced = true
	return []*fleet{newFleet(t, namespace, workers), control}
}

// A member is a generator under load.
type member struct {
	*assigner.Generator
	stop   func()
	cutOff atomic.Bool // from the store, so that it may run out of IDs
}

func (f *fleet) tryStart(store assigner.Store) (*member, error) {
	if f.unfenced {
		store = unidentified{store.(assigner.FailoverStore)}
	}
	g, err := assigner.OpenStore(f.t.Context(), store, assigner.WithNamespace(f.namespace), assigner.WithLayout(layout),
		assigner.WithWorkers(0, f.workers-1), assigner.WithLease(f.lease), assigner.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return nil, err
	}
	m := &member{Generator: g}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ids := make([]sqltype.ID, f.batch); ; {
			if err := g.Fill(context.Background(), ids); err != nil {
				if !m.cutOff.Load() {
					f.t.Errorf("in namespace %s, a call failed: %v", f.namespace, err)
				}
				return
			}
			f.add(ids...)
			select {
			case <-stopping:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	m.stop = sync.OnceFunc(func() {
		close(stopping)
		<-stopped
		g.Close() // Its server may be dead.
	})
	f.t.Cleanup(m.stop)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.members = append(f.members, m)
	return m, nil
}

func (f *fleet) start(store assigner.Store) *member {
	f.t.Helper()
	m, err := f.tryStart(store)
	check(f.t, err)
	return m
}

// work waits until m has issued IDs for several more ticks.
func (m *member) work(t *testing.T) {
	t.Helper()
	before := m.Status().Issued
	testdb.Await(t, "more IDs", func() bool { return m.Status().Issued > before+1000 })
}

// succeed starts a member on the worker of one that the store has forgotten, and audits.
func (f *fleet) succeed(store assigner.Store) {
	f.t.Helper()
	began := time.Now()
	m := f.start(store)
	f.t.Logf("namespace %s: Open took %v", f.namespace, time.Since(began).Round(time.Millisecond))
	if m.work(f.t); (m.Status().Early > longLease/2) == f.unfenced {
		f.t.Errorf("in namespace %s, the status is %+v", f.namespace, m.Status())
	}
	f.audit()
}

func (f *fleet) add(ids ...sqltype.ID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.issued = append(f.issued, ids...)
}

func (f *fleet) duplicates() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.issued) - len(slices.Compact(slices.Sorted(slices.Values(f.issued))))
}

// audit stops the fleet, and requires duplicates in a control and none elsewhere.
func (f *fleet) audit() {
	f.t.Helper()
	if f.unfenced {
		testdb.Await(f.t, "a duplicate in "+f.namespace, func() bool { return f.duplicates() > 0 })
	}
	var stopping sync.WaitGroup
	for _, m := range f.members {
		stopping.Go(m.stop)
	}
	stopping.Wait()
	duplicates := f.duplicates()
	f.mu.Lock() // A released program may still be running.
	defer f.mu.Unlock()
	f.t.Logf("namespace %s: %d duplicates in %d IDs", f.namespace, duplicates, len(f.issued))
	if duplicates > 0 && !f.unfenced || len(f.issued) == 0 {
		f.t.Fail()
	}
}
