//go:build linux

package faults

import (
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// tick is so long that a child uses nearly every one. Two owners of a worker then
// meet on a tick, where on the default layout they could miss each other by luck.
const tick = 50 * time.Millisecond

// A fleet is the processes that write to one table. Change its spec between starts.
type fleet struct {
	spec

	t         *testing.T
	processes []*process
}

func newFleet(t *testing.T, s site) *fleet {
	layout := snowflake.Twitter()
	layout.Tick = tick
	return &fleet{t: t, spec: spec{Store: s.store, Data: s.data, Layout: layout, Lease: lease, Conns: 3, Batch: 5}}
}

// launch starts a process without waiting for it. The ORMs take turns, unless one is set.
func (f *fleet) launch(attr syscall.SysProcAttr) (*process, error) {
	s := f.spec
	if s.ORM == "" {
		s.ORM = orms[len(f.processes)%len(orms)]
	}
	p, err := startProcess(f.t, s, attr)
	if err == nil {
		f.processes = append(f.processes, p)
	}
	return p, err
}

// start starts n processes together, and returns when each has stored rows.
func (f *fleet) start(n int) []*process {
	f.t.Helper()
	started := make([]*process, n)
	for i := range started {
		var err error
		started[i], err = f.launch(syscall.SysProcAttr{})
		check(f.t, err)
	}
	for _, p := range started {
		if _, ok := p.find("its first rows", 0, func(e event) bool { return len(e.Stored) > 0 }); !ok {
			f.t.Fatalf("%v did not start", p)
		}
	}
	return started
}

// audit closes the processes that still run, and checks all that the fleet did.
func (f *fleet) audit() {
	f.t.Helper()
	for _, p := range f.processes {
		p.stdin.Close()
	}
	for _, p := range f.processes {
		if p.gone() {
			continue
		}
		if e := p.close(); e.Leaked != "" {
			f.t.Errorf("after Close, %v still runs:\n%s", p, e.Leaked)
		}
	}
	f.auditIDs()
	f.auditRows()
}

// auditIDs checks every ID that was issued, whether or not it reached the table.
func (f *fleet) auditIDs() {
	f.t.Helper()
	type slot struct {
		worker int
		time   time.Time
	}
	owners, issued := map[slot]*process{}, map[sqltype.ID]bool{}
	for _, p := range f.processes {
		for _, c := range p.calls() {
			for _, id := range c.IDs {
				parts := f.Layout.Decode(id)
				s := slot{parts.Worker, parts.Time}
				if owner := owners[s]; issued[id] || owner != nil && owner != p {
					f.t.Fatalf("%v issued %d on worker %d at %v, a tick that %v used", p, id, s.worker, s.time, owner)
				}
				owners[s], issued[id] = p, true
			}
		}
		f.auditOrder(p)
	}
}

// auditOrder checks that a call's IDs are above those of every call that had
// returned before it began. A child has two callers, so those are not far back.
func (f *fleet) auditOrder(p *process) {
	f.t.Helper()
	calls := slices.DeleteFunc(p.calls(), func(c *call) bool { return len(c.IDs) == 0 })
	for i, c := range calls {
		for _, earlier := range calls[max(i-3, 0):i] {
			if earlier.Start.Add(earlier.Wait).Before(c.Start) && c.IDs[0] <= slices.Max(earlier.IDs) {
				f.t.Fatalf("%v issued %d after %d", p, c.IDs, earlier.IDs)
			}
		}
	}
}

var duplicateKey = regexp.MustCompile(`(?i)duplicate|unique`)

// auditRows checks that no key was refused, and that every acknowledged row is there.
func (f *fleet) auditRows() {
	f.t.Helper()
	pool := f.Data.pool()
	defer pool.Close()
	rows, err := pool.QueryContext(f.t.Context(), "SELECT id, name FROM parents")
	check(f.t, err)
	defer rows.Close()
	table := map[sqltype.ID]string{}
	for rows.Next() {
		var row parent
		check(f.t, rows.Scan(&row.ID, &row.Name))
		table[row.ID] = row.Name
	}
	check(f.t, rows.Err())

	for _, p := range f.processes {
		for _, e := range p.history() {
			if duplicateKey.MatchString(e.InsertErr) {
				f.t.Fatalf("%v: %s", p, e.InsertErr)
			}
			for key, name := range e.Stored {
				if table[key] != name {
					f.t.Fatalf("%v stored %q under %d, where the table has %q", p, name, key, table[key])
				}
			}
		}
	}
}

// auditService checks that every call got its IDs, and soon.
func (f *fleet) auditService() {
	f.t.Helper()
	var longest time.Duration
	for _, p := range f.processes {
		for _, c := range p.calls() {
			if c.Err != "" {
				f.t.Fatalf("%v got no ID: %s", p, c.Err)
			}
			longest = max(longest, c.Wait)
		}
	}
	atMost(f.t, "the longest wait for an ID", longest, slowestNext)
}

// awaitReserve waits until each process issues at once from its reserve, well after
// its lease has ended, and says why.
func (f *fleet) awaitReserve() {
	f.t.Helper()
	for _, p := range f.processes {
		p.awaitCall("an ID from the reserve", func(c *call) bool {
			return !c.Healthy && c.Warning != "" && p.age(c) > lease*3/4 && c.Wait < tick
		})
	}
}

// awaitRecovery waits until each process has fresh timestamps and stores rows.
func (f *fleet) awaitRecovery() {
	f.t.Helper()
	start := time.Now()
	for _, p := range f.processes {
		p.awaitCall("a fresh timestamp", func(c *call) bool { return c.Healthy && p.age(c) < 4*tick })
	}
	f.t.Logf("the time to fresh timestamps: %v", time.Since(start).Round(time.Millisecond))
	for _, p := range f.processes {
		p.awaitRows()
	}
}
