package testdb

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// StartGalera runs a cluster of three MariaDB nodes for one test. All take writes.
func StartGalera(tb testing.TB) [3]*Server {
	tb.Helper()
	const provider = "/usr/lib/galera/libgalera_smm.so"
	if _, err := os.Stat(provider); err != nil {
		Missing(tb, "galera-4")
	}
	nodes := [3]*Server(newServers(tb, MariaDB, 3))
	var peers []string
	for _, node := range nodes {
		group, err := FreeAddr()
		check(tb, err)
		transfer, err := FreeAddr()
		check(tb, err)
		// The nodes start from copies of one folder, so they skip the state transfer.
		node.command = append(node.command, "--wsrep-on", "--wsrep-provider="+provider, "--binlog-format=ROW",
			"--innodb-autoinc-lock-mode=2", "--wsrep-sst-method=skip", "--wsrep-node-address="+group,
			"--wsrep-cluster-address=gcomm://"+strings.Join(peers, ","),
			fmt.Sprintf("--wsrep-provider-options=gmcast.listen_addr=tcp://%s;ist.recv_addr=%s;gcache.size=16M;"+
				"evs.suspect_timeout=PT30S;evs.inactive_timeout=PT60S;evs.install_timeout=PT45S", group, transfer))
		peers = append(peers, group)
		check(tb, node.start())
		node.Await(tb, "SELECT 1 FROM information_schema.global_status WHERE variable_name = 'wsrep_local_state_comment' AND variable_value = 'Synced'")
	}
	return nodes
}
