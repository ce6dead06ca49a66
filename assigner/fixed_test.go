package assigner_test

import (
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
			// No Close between runs: each ends as a crash would.
			g, err := assigner.OpenFixed(9, assigner.WithLayout(layout), assigner.WithDatacenter(3))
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
