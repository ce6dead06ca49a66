package testdb

import (
	"fmt"
	"net"
	"os"
	"testing"
)

// Replication says whether a commit waits for the replica.
type Replication bool

// The kinds of replication. Sync is for PostgreSQL and MariaDB.
const (
	Async Replication = false
	Sync  Replication = true
)

// A Pair is a primary and its replica, for one promotion.
type Pair struct {
	Primary, Replica *Server
	Relay            *Relay // leads new connections to the primary, and after Promote to the replica

	link  *Relay // from the replica to the primary
	beats int
}

// StartPair runs a pair for one test.
func StartPair(tb testing.TB, kind Kind, mode Replication) *Pair {
	tb.Helper()
	servers := newServers(tb, kind, 2)
	p := &Pair{Primary: servers[0], Replica: servers[1]}
	p.Relay, p.link = NewRelay(tb, p.Primary.Addr), NewRelay(tb, p.Primary.Addr)
	_, port, _ := net.SplitHostPort(p.link.Addr)
	if kind == Postgres {
		p.startPostgres(tb, port, mode)
	} else {
		p.startMySQL(tb, port, mode)
	}
	p.CatchUp(tb)
	return p
}

func (p *Pair) startPostgres(tb testing.TB, port string, mode Replication) {
	tb.Helper()
	check(tb, os.WriteFile(p.Replica.dir+"/data/standby.signal", nil, 0o644))
	p.Replica.command = append(p.Replica.command, "-c", "wal_retrieve_retry_interval=100ms",
		"-c", "primary_conninfo=host=127.0.0.1 user=postgres sslmode=disable port="+port)
	p.Primary.command = append(p.Primary.command, "-c", "wal_keep_size=256MB")
	if mode == Sync {
		p.Primary.command = append(p.Primary.command, "-c", "synchronous_standby_names=*")
	}
	check(tb, p.Primary.start())
	check(tb, p.Replica.start())
}

func (p *Pair) startMySQL(tb testing.TB, port string, mode Replication) {
	tb.Helper()
	p.Primary.command = append(p.Primary.command, "--server-id=1", "--log-bin=binlog")
	p.Replica.command = append(p.Replica.command, "--server-id=2", "--read-only")
	if mode == Sync {
		p.Primary.command = append(p.Primary.command, "--rpl-semi-sync-master-enabled",
			"--rpl-semi-sync-master-wait-point=AFTER_SYNC", "--rpl-semi-sync-master-timeout=3600000")
		p.Replica.command = append(p.Replica.command, "--rpl-semi-sync-slave-enabled")
	}
	check(tb, p.Primary.start())
	check(tb, p.Replica.start())
	follow := "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_USER = 'root', MASTER_PORT = "
	if p.kind() == MySQL {
		follow = "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_USER = 'root', SOURCE_PORT = "
	}
	p.Replica.Exec(tb, follow+port, "START REPLICA")
}

func (p *Pair) kind() Kind { return p.Primary.admin.Kind }

// New returns an empty database on both servers, reached through the relay. Its account
// owns it and has no other rights, so a read-only server refuses its writes.
func (p *Pair) New(tb testing.TB) Database {
	tb.Helper()
	d := p.Primary.New(tb)
	name := d.Name()
	if d.Kind == Postgres {
		p.Primary.Exec(tb, "CREATE USER "+name, "ALTER DATABASE "+name+" OWNER TO "+name)
	} else {
		p.Primary.Exec(tb, "CREATE USER "+name, "GRANT ALL ON "+name+".* TO "+name)
	}
	p.CatchUp(tb)
	return d.As(name, "").Via(p.Relay.Addr)
}

// OnPrimary reaches d on the first primary, whatever the relay does.
func (p *Pair) OnPrimary(d Database) Database { return d.Via(p.Primary.Addr) }

// OnReplica reaches d on the replica, whatever the relay does.
func (p *Pair) OnReplica(d Database) Database { return d.Via(p.Replica.Addr) }

// CatchUp waits until the replica has applied every write so far.
func (p *Pair) CatchUp(tb testing.TB) {
	tb.Helper()
	p.beats++
	name := fmt.Sprint("beat", p.beats)
	p.Primary.Exec(tb, "CREATE SCHEMA "+name)
	p.Replica.Await(tb, "SELECT 1 FROM information_schema.schemata WHERE schema_name = '"+name+"'")
}

// Lag holds back all that the primary writes from now on. Under Sync, commits wait.
func (p *Pair) Lag() { p.link.Set(Stall) }

// Resume ends the lag.
func (p *Pair) Resume() { p.link.Set(Healthy) }

// Promote makes the replica writable, without what it has not received. The old
// primary runs on and keeps its connections, which is a split brain.
func (p *Pair) Promote(tb testing.TB) {
	tb.Helper()
	p.link.Switch("")
	p.link.Cut()
	if p.kind() == Postgres {
		p.Replica.Exec(tb, "SELECT pg_promote()")
	} else {
		p.Replica.Await(tb, "SELECT 1 FROM information_schema.processlist WHERE state LIKE '%has read all relay log%'")
		p.Replica.Exec(tb, "STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF")
	}
	p.Relay.Switch(p.Replica.Addr)
}

// Failover kills the primary and promotes the replica.
func (p *Pair) Failover(tb testing.TB) {
	tb.Helper()
	p.Primary.Kill()
	p.Promote(tb)
}

// SwitchOver promotes the replica with nothing lost. The old primary keeps its
// connections, and is read-only.
func (p *Pair) SwitchOver(tb testing.TB) {
	tb.Helper()
	if p.kind() == Postgres {
		// The administrator's own sessions must still write, to catch up.
		p.Primary.Exec(tb, "ALTER ROLE postgres SET default_transaction_read_only = off",
			"ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()")
		p.Primary.Await(tb, "SELECT 1 WHERE pg_conf_load_time() > pg_postmaster_start_time() AND NOT EXISTS"+
			" (SELECT FROM pg_stat_activity WHERE backend_xid IS NOT NULL)")
	} else {
		p.Primary.Exec(tb, "SET GLOBAL read_only = ON")
	}
	p.CatchUp(tb)
	p.Promote(tb)
}
