package testdb

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// StartGalera runs a cluster of three MariaDB nodes for one test. All take writes.
//
// The nodes start from copies of one folder, with the files of a cluster that lost
// power. So they recover it together, and none needs a slow state transfer.
func StartGalera(tb testing.TB) [3]*Server {
	tb.Helper()
	const provider = "/usr/lib/galera/libgalera_smm.so"
	if _, err := os.Stat(provider); err != nil {
		Missing(tb, "galera-4")
	}
	nodes := [3]*Server(newServers(tb, MariaDB, 3))
	now := time.Now().UnixNano()
	uuid := func(i int) string { return fmt.Sprintf("%08x-%04x-1000-8000-%012x", i+1, i+1, now&(1<<48-1)) }
	cluster, view := uuid(len(nodes)), "view_id: 3 "+uuid(0)+" 1\nbootstrap: 0\n"
	var peers []string
	for i := range nodes {
		addr, err := FreeAddr()
		check(tb, err)
		peers, view = append(peers, addr), view+"member: "+uuid(i)+" 0\n"
	}

	started := make(chan error)
	for i, node := range nodes {
		check(tb, os.WriteFile(node.dir+"/data/grastate.dat", []byte("version: 2.1\nuuid: "+cluster+"\nseqno: 0\nsafe_to_bootstrap: 0\n"), 0o600))
		check(tb, os.WriteFile(node.dir+"/data/gvwstate.dat", []byte("my_uuid: "+uuid(i)+"\n#vwbeg\n"+view+"#vwend\n"), 0o600))
		node.command = append(node.command, "--wsrep-on", "--wsrep-provider="+provider, "--binlog-format=ROW",
			"--innodb-autoinc-lock-mode=2", "--wsrep-sst-method=skip", "--wsrep-start-position="+cluster+":0",
			"--wsrep-node-address="+peers[i], "--wsrep-cluster-address=gcomm://"+strings.Join(peers, ","),
			"--wsrep-provider-options=gmcast.listen_addr=tcp://"+peers[i]+";gcache.size=16M;"+
				"evs.suspect_timeout=PT30S;evs.inactive_timeout=PT60S;evs.install_timeout=PT45S") // for a loaded machine
		go func() { started <- node.start() }()
	}
	check(tb, errors.Join(<-started, <-started, <-started))
	for _, node := range nodes {
		node.Await(tb, "SELECT 1 FROM information_schema.global_status WHERE variable_name = 'wsrep_local_state_comment' AND variable_value = 'Synced'")
	}
	return nodes
}
