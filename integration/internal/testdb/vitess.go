package testdb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/firnid/firn/integration/internal/testenv"
)

// A Vitess cluster has two keyspaces: "main" is unsharded, and "shop" has two shards.
// Unlike vttestserver, it gives each shard a MySQL of its own, so one can fail alone.
type Vitess struct {
	Main, Shop Database   // through vtgate
	Shards     []Database // those of "shop", each alone

	main     *Server
	control  func(args ...string) error // runs vtctldclient
	vschemas int
}

// StartVitess runs a cluster for one test, from the programs in the folder FIRN_TEST_VITESS.
func StartVitess(tb testing.TB) *Vitess {
	tb.Helper()
	bin := os.Getenv("FIRN_TEST_VITESS")
	if bin == "" {
		testenv.Skip(tb, `Vitess is tested by "make test-vitess"`)
	}
	zookeeper := StartZooKeeper(tb).Addr
	topology := []string{"--topo-implementation=zk2", "--topo-global-root=/global", "--topo-global-server-address=" + zookeeper}
	control := func(args ...string) error {
		args = slices.Concat([]string{"--server=internal"}, topology, args)
		if out, err := exec.CommandContext(tb.Context(), filepath.Join(bin, "vtctldclient"), args...).CombinedOutput(); err != nil {
			return fmt.Errorf("vtctldclient %s: %w\n%s", args, err, out)
		}
		return nil
	}
	check(tb, control("AddCellInfo", "--root=/local", "--server-address="+zookeeper, "local"))

	shards := []struct{ keyspace, name string }{{"main", "0"}, {"shop", "-80"}, {"shop", "80-"}}
	servers, started := newServers(tb, MySQL, len(shards)), make(chan error)
	var topologyLock sync.Mutex // Tablets that start together race to create its nodes.
	for i, shard := range shards {
		s, alias := servers[i], fmt.Sprint("local-", i+1)
		s.command = append(s.command, "--log-bin=binlog", "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
		tablet := newVitessProcess(tb, filepath.Join(bin, "vttablet"), topology...)
		grpc, err := FreeAddr()
		check(tb, err)
		_, port, _ := net.SplitHostPort(grpc)
		tablet.command = append(tablet.command, "--tablet-path="+alias, "--init-keyspace="+shard.keyspace, "--init-shard="+shard.name,
			"--tablet-hostname=127.0.0.1", "--grpc-port="+port, "--service-map=grpc-queryservice,grpc-tabletmanager",
			"--init-tablet-type=replica", "--health-check-interval=1s", "--unmanaged", "--db-host=127.0.0.1", "--db-port="+s.port)
		for _, role := range []string{"app", "dba", "allprivs", "filtered", "repl"} {
			tablet.command = append(tablet.command, "--db-"+role+"-user=vitess", "--db-"+role+"-password=vitess")
		}
		go func() {
			err := s.start()
			for _, statement := range []string{"CREATE USER vitess IDENTIFIED BY 'vitess'", "GRANT ALL ON *.* TO vitess WITH GRANT OPTION", "CREATE DATABASE vt_" + shard.keyspace} {
				if err == nil {
					err = s.run(tb.Context(), statement)
				}
			}
			topologyLock.Lock()
			defer topologyLock.Unlock()
			if err == nil {
				err = tablet.start()
			}
			if err == nil {
				err = control("TabletExternallyReparented", alias)
			}
			started <- err
		}()
	}
	check(tb, errors.Join(<-started, <-started, <-started))
	check(tb, control("ApplyVSchema", `--vschema={"tables": {"sequence": {"type": "sequence"}}}`, "main"))
	check(tb, control("ApplyVSchema", `--vschema={"sharded": true}`, "shop"))

	addr, err := FreeAddr()
	check(tb, err)
	_, port, _ := net.SplitHostPort(addr)
	gate := newVitessProcess(tb, filepath.Join(bin, "vtgate"), topology...)
	gate.command = append(gate.command, "--cell=local", "--cells-to-watch=local", "--tablet-types-to-wait=PRIMARY",
		"--mysql-server-bind-address=127.0.0.1", "--mysql-server-port="+port, "--mysql-auth-server-impl=none")
	check(tb, gate.start())
	all := Database{Kind: MySQL, DSN: "root@tcp(" + addr + ")/"}
	v := &Vitess{Main: all.named("main"), Shop: all.named("shop"), Shards: []Database{all.named("shop:-80"), all.named("shop:80-")},
		main: servers[0], control: control}
	v.awaitMain(tb)
	return v
}

// newVitessProcess prepares one of Vitess's servers, which refuse to run as root.
func newVitessProcess(tb testing.TB, program string, args ...string) *Process {
	tb.Helper()
	p, err := newProcess("nobody")
	check(tb, err)
	tb.Cleanup(p.remove)
	p.env = []string{"VTDATAROOT=" + p.dir}
	p.command = append([]string{program, "--port=" + p.port, "--bind-address=127.0.0.1", "--grpc-bind-address=127.0.0.1"}, args...)
	p.ready = func(ctx context.Context) error { // It opens this port last.
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.Addr)
		if err == nil {
			conn.Close()
		}
		return err
	}
	return p
}

// Shard replaces the VSchema of "shop". vindexes and tables are the members of those JSON objects.
// A table may take its keys from "main.sequence", once the test has created that.
func (v *Vitess) Shard(tb testing.TB, vindexes, tables string) {
	tb.Helper()
	v.vschemas++
	marker := fmt.Sprint("vschema_", v.vschemas) // shows when vtgate has the change
	vschema := fmt.Sprintf(`{"sharded": true, "vindexes": {%q: {"type": "xxhash"}, %s}, "tables": {%s}}`, marker, vindexes, tables)
	check(tb, v.control("ApplyVSchema", "--vschema="+vschema, "shop"))
	(&Server{admin: v.Shop}).Await(tb, "SELECT id FROM "+marker+" WHERE id = 1")
}

// KillMain takes the unsharded keyspace down, by killing its MySQL.
func (v *Vitess) KillMain() { v.main.Kill() }

// ReplaceMain brings that keyspace back with its data, on a server that has another UUID, as after a failover.
func (v *Vitess) ReplaceMain(tb testing.TB) {
	tb.Helper()
	v.KillMain()
	check(tb, os.Remove(v.main.dir+"/data/auto.cnf"))
	v.main.Restart(tb)
	v.awaitMain(tb)
}

func (v *Vitess) awaitMain(tb testing.TB) {
	tb.Helper()
	(&Server{admin: v.Main}).Await(tb, "SELECT @@global.server_uuid")
}
