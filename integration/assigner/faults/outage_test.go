//go:build linux

package faults

import (
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

// outage takes new processes through a loss of the store.
func outage(f *fleet, processes int, begin, end func()) {
	f.t.Helper()
	f.start(processes)
	begin()
	f.awaitReserve()
	end()
	f.awaitRecovery()
	f.audit()
	f.auditService()
}

// breakNetwork leaves the way to the table alone, so the reserve's IDs are stored.
func breakNetwork(t *testing.T, f *fleet, fault testdb.Fault) {
	var relay *testdb.Relay
	f.Store, relay = f.Store.relayed(t)
	outage(f, len(orms), func() { relay.Set(fault) }, func() {
		for _, p := range f.processes {
			p.awaitRows()
		}
		relay.Set(testdb.Healthy)
	})
}

func crashServer(t *testing.T, f *fleet, server *testdb.Process) {
	outage(f, len(orms), server.Kill, func() { server.Restart(t) })
}

func closeWhileSilent(t *testing.T, f *fleet) {
	var relay *testdb.Relay
	f.Store, relay = f.Store.relayed(t)
	p := f.start(1)[0]
	relay.Set(testdb.Stall)
	p.awaitCall("a failed renewal", func(c *call) bool { return c.Warning != "" })
	e := p.close()
	atMost(t, "the time to close", e.CloseTime, slowestClose)
	if e.CloseErr == "" || e.Leaked != "" {
		t.Errorf("Close returned %q and left these goroutines:\n%s", e.CloseErr, e.Leaked)
	}
	f.audit()
}

// This driver waits for a reply whatever its context says.
func TestTheReserveOutlastsLostRepliesOnLibPQ(t *testing.T) {
	t.Parallel()
	f := newFleet(t, sqlSite(t, testdb.New(t, testdb.Postgres)))
	var relay *testdb.Relay
	f.Store, relay = f.Store.relayed(t)
	f.Store.Client = "postgres"
	f.start(1)
	relay.Set(testdb.DropReplies)
	f.awaitReserve()
	relay.Set(testdb.Healthy)
	f.awaitRecovery()
	relay.Cut() // The abandoned calls last as long as their sockets.
	f.audit()
	f.auditService()
}

func TestTheReserveOutlastsTheCallersOwnTransaction(t *testing.T) {
	t.Parallel()
	cases := []struct {
		name     string
		kind     testdb.Kind
		conns    int
		commands []command
	}{
		{"mysql's pool is drained", testdb.MySQL, 3, []command{drain, begin}},
		{"mariadb's pool is drained", testdb.MariaDB, 3, []command{drain, begin}},
		{"postgres's pool is drained", testdb.Postgres, 3, []command{drain, begin}},
	}
	for _, c := range cases {
		for _, orm := range orms {
			t.Run(c.name+"/"+orm, func(t *testing.T) {
				t.Parallel()
				f := newFleet(t, sqlSite(t, testdb.New(t, c.kind)))
				f.ORM, f.Conns = orm, c.conns
				outage(f, 1, func() { f.processes[0].send(c.commands...) }, func() { f.processes[0].send(commit) })
			})
		}
	}
}
