//go:build linux

package faults

import (
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

func restartOnFourWorkers(_ *testing.T, f *fleet) {
	f.Workers = 4
	for kills := 0; kills < 50; kills += f.Workers {
		for _, p := range f.start(f.Workers) {
			time.Sleep(rand.N(2 * tick)) // so that some die inside an insert or a renewal
			p.kill()
		}
	}
	f.start(f.Workers)
	f.audit()
}

func startEightTogether(t *testing.T, f *fleet) {
	f.Layout, f.Batch, f.Workers = snowflake.Twitter(), 50, 8
	f.Lease = deadline // so that no worker changes owners on a busy machine
	holders := map[int]*process{}
	for _, p := range f.start(f.Workers) {
		worker := p.worker(p.calls()[0])
		if other := holders[worker]; other != nil {
			t.Errorf("%v and %v both have worker %d", p, other, worker)
		}
		holders[worker] = p
	}
	f.audit()
	f.auditService()
}

// writeToOneShard leases from one database and stores rows in another. Its layout
// has no sequence to speak of, so only the worker tells a tick's keys apart.
func writeToOneShard(t *testing.T, f *fleet) {
	f.Data = sqlSite(t, testdb.New(t, testdb.SQLite)).data
	f.Layout.SequenceBits, f.Batch = 2, 4
	both := f.start(2)
	await(t, "both processes to store keys of one tick", func() bool {
		writers := map[time.Time]*process{}
		for _, p := range both {
			for _, e := range p.history() {
				for key := range e.Stored {
					at := f.Layout.Decode(key).Time
					if other := writers[at]; other != nil && other != p {
						return true
					}
					writers[at] = p
				}
			}
		}
		return false
	})
	f.audit()
}

func pausePastTheLease(_ *testing.T, f *fleet) {
	f.Workers = 1
	sleeper := f.start(1)[0]
	sleeper.freeze()
	f.Lease = deadline / 2 // so that a busy machine cannot give the worker back early
	successor := f.start(1)[0]

	// The sleeper may issue from its old span until it learns of the loss. After
	// that it has nothing to issue from, as long as the only worker is taken.
	sleeper.resume()
	sleeper.await("an error for want of a worker", func(e event) bool {
		return e.Call != nil && strings.Contains(e.Call.Err, assigner.ErrNoFreeWorker.Error())
	})
	successor.close()
	sleeper.awaitCall("a new lease", func(c *call) bool { return c.Healthy })
	sleeper.awaitRows()
	f.audit()
}

func TestOpenNeedsNoNetworkAddress(t *testing.T) {
	t.Parallel()
	f := newFleet(t, sqlSite(t, testdb.New(t, testdb.SQLite)))
	p, err := f.launch(syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	})
	if err != nil {
		t.Skip("this machine allows no network namespace: ", err)
	}
	p.awaitRows()
	if found := p.history()[0].Networks; len(found) > 0 {
		t.Errorf("the process has the addresses %v", found)
	}
	f.audit()
	f.auditService()
}
