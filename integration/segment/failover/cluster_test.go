package failover_test

import (
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/storetest"
)

// conformsAndNeverJumps runs the conformance suite and then a load, with each new
// process on the next of the connectors. Another node or connection is no new server.
func conformsAndNeverJumps(t *testing.T, connectors ...connector) {
	turn := 0
	connect := func(t *testing.T) segment.Store {
		turn++
		return connectors[turn%len(connectors)](t)
	}
	storetest.Run(t, connect)

	orders := &tally{name: "orders"}
	var load []*process
	for range 6 {
		load = append(load, orders.start(t, connect(t), segment.WithoutCache()))
	}
	for _, p := range load {
		p.await(t, 50)
	}
	for _, p := range load {
		p.stop()
	}
	orders.want(t, false)
}

func TestGaleraWithThreeWriters(t *testing.T) {
	t.Parallel()
	nodes := testdb.StartGalera(t)
	d := nodes[0].New(t)
	var connectors []connector
	for _, node := range nodes {
		node.Await(t, "SELECT 1 FROM information_schema.schemata WHERE schema_name = '"+d.Name()+"'")
		connectors = append(connectors, onSQL(d.Via(node.Addr)))
	}
	conformsAndNeverJumps(t, connectors...)
}

func TestPgBouncerBesideDirectConnections(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	pooled := onSQL(testdb.StartPgBouncer(t, d).With("default_query_exec_mode", "exec"))
	conformsAndNeverJumps(t, onSQL(d), pooled, pooled)
}
