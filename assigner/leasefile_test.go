//go:build go1.25

package assigner

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// openFiled opens a generator as on a SQLite file. The rig is the application's file.
func (r *rig) openFiled(busy *atomic.Bool) *Generator {
	r.store = newLeaseFile(r, newMemoryStore(), "default", r.layout, func() bool { return !busy.Load() })
	return r.open()
}

// writesDuring calls step once a minute, and returns the minutes in which the rig was written.
func (r *rig) writesDuring(d time.Duration, step func()) (minutes []int) {
	for minute := range int(d / time.Minute) {
		before := r.swaps.Load()
		time.Sleep(time.Minute)
		step()
		if synctest.Wait(); r.swaps.Load() > before {
			minutes = append(minutes, minute)
		}
	}
	return minutes
}

func TestTheApplicationsFileIsWrittenOnlyInsideACall(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		g, inside := r.openFiled(new(atomic.Bool)), int64(1)
		minutes := r.writesDuring(72*time.Hour, func() {
			before := r.swaps.Load()
			r.wantFresh(g)
			inside += r.swaps.Load() - before
		})
		if n := len(minutes); inside != r.swaps.Load() || n > 16 || minutes[0] < 29 || minutes[n-1]-minutes[n-2] > 13*60 {
			t.Errorf("%d of %d writes were inside a call, in the minutes %v", inside, r.swaps.Load(), minutes)
		}
	})
}

func TestTheApplicationsFileIsWrittenAsLateAsItMustBe(t *testing.T) {
	for name, c := range map[string]struct {
		busy   bool
		minute int
	}{"with no caller": {false, 45}, "in an endless transaction": {true, 60}} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				var busy atomic.Bool
				busy.Store(c.busy)
				g := r.openFiled(&busy)
				minutes := r.writesDuring(80*time.Minute, func() {
					if c.busy {
						r.wantFresh(g)
					}
				})
				if r.wantFresh(g); !slices.Equal(minutes, []int{c.minute}) {
					t.Errorf("it was written in the minutes %v", minutes)
				}
			})
		})
	}
}

func TestTheLeaseGoesOnWhileTheApplicationsFileIsLocked(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		g := r.openFiled(new(atomic.Bool))
		r.down.Store(true)
		r.writesDuring(59*time.Minute, func() { r.wantFresh(g) })
		r.down.Store(false)
		r.writesDuring(10*time.Minute, func() { r.wantFresh(g) })
	})
}

// A claim that is under way would otherwise still find the long record as it read it.
func TestALostLeaseFileChangesTheLongRecordEvenWithinOneTick(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		file := newMemoryStore()
		store := newLeaseFile(r, file, "default", r.layout, func() bool { return true })
		l, err := claim(t.Context(), namespaceStore{store, "default"}, Record{}, Record{Until: 10})
		if err != nil {
			t.Fatal(err)
		}
		before := r.records[recordKey{"default", 0}]
		clear(file.records)
		err = l.renew(t.Context(), 10, time.Time{})
		if after := r.records[recordKey{"default", 0}]; err != nil || after.Until <= before.Until {
			t.Errorf("the long record went from %+v to %+v, %v", before, after, err)
		}
	})
}

func TestAWorkerIsFreeAfterItsLongRecordIfTheLeaseFileIsReadOnly(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		file := &rig{memoryStore: newMemoryStore()}
		open := func() Store { return newLeaseFile(r, file, "default", r.layout, func() bool { return true }) }
		if _, err := claim(t.Context(), namespaceStore{open(), "default"}, Record{}, Record{Until: 10}); err != nil {
			t.Fatal(err)
		}
		file.down.Store(true)
		r.store = open()
		r.wantFresh(r.open(WithWorkers(0, 0)))
	})
}

func TestCloseReportsALeaseFileThatStillHoldsTheWorker(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		file := &rig{memoryStore: newMemoryStore()}
		r.store = newLeaseFile(r, file, "default", r.layout, func() bool { return true })
		g := r.open()
		file.down.Store(true)
		if err := g.Close(); !errors.Is(err, errDown) {
			t.Errorf("Close returned %v", err)
		}
	})
}

// An older release, which reads no lease file, has claimed the worker after its row was lost.
func TestAReleaseNeverLowersAnothersRecord(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		store := newLeaseFile(r, newMemoryStore(), "default", r.layout, func() bool { return true })
		l, err := claim(t.Context(), namespaceStore{store, "default"}, Record{}, Record{Until: 100})
		if err != nil {
			t.Fatal(err)
		}
		r.records[recordKey{"default", 0}] = Record{Owner: "older", Until: 50}
		if err := l.release(t.Context(), 10); err != nil || r.records[recordKey{"default", 0}].Until < 50 {
			t.Errorf("the record is %+v, %v", r.records[recordKey{"default", 0}], err)
		}
	})
}
