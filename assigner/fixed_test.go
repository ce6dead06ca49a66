//go:build go1.25

package assigner_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestAFixedWorkerRepeatsNothingAfterAQuickRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		layout := snowflake.Layout{
			Epoch: time.Now().Add(-time.Hour), Tick: time.Second,
			TimeBits: 30, DatacenterBits: 2, WorkerBits: 4, SequenceBits: 3,
		}
		var last sqltype.ID
		for run := range 5 {
			// No Close between runs: each ends as a crash would. Its namespace hides it
			// from the next, as another process is hidden.
			g, err := assigner.OpenFixed(9, assigner.WithLayout(layout), assigner.WithDatacenter(3), assigner.WithNamespace(strconv.Itoa(run)))
			if err != nil {
				t.Fatal(err)
			}
			defer g.Close()
			for range 1 + 200*run {
				id := next(t, g)
				if p := layout.Decode(id); id <= last || p.Worker != 9 || p.Datacenter != 3 || p.Time.After(time.Now()) {
					t.Fatalf("at %v, %d (%+v) came after %d", time.Now(), id, p, last)
				}
				last = id
			}
		}
	})
}

func TestAProcessCannotOpenAFixedWorkerTwice(t *testing.T) {
	open := func(worker int) *assigner.Generator {
		g, err := assigner.OpenFixed(worker)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { g.Close() })
		return g
	}
	first := open(1)
	open(2)
	wantRefusal := func() {
		t.Helper()
		_, err := assigner.OpenFixed(1)
		if wantError(t, err, "worker 1 is already open"); errors.Is(err, assigner.ErrNoFreeWorker) {
			t.Errorf("%v is ErrNoFreeWorker, though no wait or wider range would help", err)
		}
	}
	wantRefusal()

	last := next(t, first)
	first.Close()
	if id := next(t, open(1)); id <= last {
		t.Errorf("%d came after %d", id, last)
	}
	first.Close() // This must not free what its successor holds.
	wantRefusal()
}

func next(t *testing.T, g *assigner.Generator) sqltype.ID {
	t.Helper()
	id, err := g.Next(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return id
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v; want one with %q", err, part)
		}
	}
}
