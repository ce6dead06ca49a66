//go:build linux

package faults

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

var clockScenarios = []struct {
	name string
	run  func(*testing.T, *fleet, *testdb.Clock)
}{
	{"IDs carry the time of a clock that is ahead", followShiftedClock},
	{"a clock that is an hour out is refused at first and ignored later", refuseWildClock},
	{"a step back fails no call", stepClockBack},
	{"a restart a second earlier repeats nothing", restartEarlier},
}

func followShiftedClock(t *testing.T, f *fleet, clock *testdb.Clock) {
	const ahead = 2 * time.Minute
	clock.Shift(t, ahead)
	for _, p := range f.start(len(orms)) {
		p.awaitCall("an ID with the store's time", func(c *call) bool { return c.Healthy && (p.age(c)+ahead).Abs() < lease })
	}
	f.audit()
	f.auditService()
}

func refuseWildClock(t *testing.T, f *fleet, clock *testdb.Clock) {
	running := f.start(1)[0]
	clock.Shift(t, time.Hour)
	if _, refusal := f.tryStart(); !strings.Contains(refusal, assigner.ErrClockSkew.Error()) {
		t.Errorf("a new process said %q; want ErrClockSkew", refusal)
	}
	running.awaitCall("an ID with the host's time, and a warning", func(c *call) bool {
		return c.Healthy && running.age(c).Abs() < lease && strings.Contains(c.Warning, assigner.ErrClockSkew.Error())
	})
	f.audit()
	f.auditService()
}

func stepClockBack(t *testing.T, f *fleet, clock *testdb.Clock) {
	p := f.start(1)[0]
	clock.Shift(t, -time.Minute)
	stepped := time.Now()
	p.awaitCall("a healthy generator a lease later", func(c *call) bool { return c.Healthy && c.Start.Sub(stepped) > lease })
	p.awaitRows()
	f.audit()
	f.auditService()
}

func restartEarlier(t *testing.T, f *fleet, clock *testdb.Clock) {
	f.Workers = 1
	old := f.start(1)[0]
	clock.Shift(t, -time.Second) // The old process keeps its own time, which never steps back.
	old.kill()

	// A second is so much of this lease that Open can give up before the worker is free.
	var restarted *process
	await(t, "a restart", func() bool {
		var refusal string
		if restarted, refusal = f.tryStart(); restarted == nil && !strings.Contains(refusal, assigner.ErrNoFreeWorker.Error()) {
			t.Fatal(refusal)
		}
		return restarted != nil
	})
	restarted.awaitRows()
	before := old.calls()
	if last, first := before[len(before)-1].IDs[0], restarted.calls()[0].IDs[0]; first <= last {
		t.Errorf("the restart began at %d, after the old process had issued %d", first, last)
	}
	f.audit()
}

// tryStart returns a process that has opened its generator, or else what it said.
func (f *fleet) tryStart() (_ *process, refusal string) {
	f.t.Helper()
	p, err := f.launch(syscall.SysProcAttr{})
	check(f.t, err)
	if !p.opened() {
		return nil, p.stderr.String()
	}
	return p, ""
}
