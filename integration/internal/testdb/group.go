package testdb

import (
	"fmt"
	"strings"
	"testing"
)

// StartGroup runs two MySQL servers under Group Replication for one test. Both take writes.
func StartGroup(tb testing.TB) []*Server {
	tb.Helper()
	nodes := newServers(tb, MySQL, 2)
	var peers []string
	for range nodes {
		addr, err := FreeAddr()
		check(tb, err)
		peers = append(peers, addr)
	}
	for i, node := range nodes {
		node.command = append(node.command, fmt.Sprint("--server-id=", i+1), "--log-bin=binlog", "--performance-schema=ON",
			"--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--report-host=127.0.0.1", "--plugin-load-add=group_replication.so",
			"--group-replication-group-name=8a94f357-aab4-11df-86ab-c80aa9429562", "--group-replication-start-on-boot=OFF",
			"--group-replication-single-primary-mode=OFF", "--group-replication-enforce-update-everywhere-checks=ON",
			"--group-replication-local-address="+peers[i], "--group-replication-group-seeds="+strings.Join(peers, ","),
			"--group-replication-ip-allowlist=127.0.0.1", "--group-replication-member-expel-timeout=120") // for a loaded machine
		check(tb, node.start())
		node.Exec(tb, fmt.Sprint("SET GLOBAL group_replication_bootstrap_group = ", i == 0), "START GROUP_REPLICATION USER = 'root'")
		node.Await(tb, "SELECT 1 FROM performance_schema.replication_group_members WHERE member_id = @@server_uuid AND member_state = 'ONLINE' AND NOT @@super_read_only")
	}
	return nodes
}
