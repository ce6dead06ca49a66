package testdb

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// StartZooKeeper runs Debian's ZooKeeper, standalone, for one test.
func StartZooKeeper(tb testing.TB) *Process {
	tb.Helper()
	jars := []string{"/usr/share/java/zookeeper.jar", "/usr/share/java/slf4j-simple.jar"}
	for _, jar := range jars {
		if _, err := os.Stat(jar); err != nil {
			Missing(tb, jar)
		}
	}
	java, err := exec.LookPath("java")
	if err != nil {
		Missing(tb, "java")
	}
	p, err := newProcess("")
	check(tb, err)
	tb.Cleanup(p.remove)

	config := filepath.Join(p.dir, "zoo.cfg")
	check(tb, os.WriteFile(config, fmt.Appendf(nil, `dataDir=%s
clientPortAddress=127.0.0.1
clientPort=%s
maxClientCnxns=0
tickTime=500
maxSessionTimeout=60000
admin.enableServer=false
`, p.dir, p.port), 0o600))
	// The JVM's flags favour a quick start, and the log is preallocated in kilobytes.
	p.command = []string{java, "-Xmx128m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dzookeeper.preAllocSize=1024", "-cp", strings.Join(jars, ":"), "org.apache.zookeeper.server.ZooKeeperServerMain", config}
	p.ready = func(ctx context.Context) error {
		// A server that is still starting can accept a connection and never answer.
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		reply, err := ask(ctx, p.Addr, "srvr")
		if err == nil && !strings.HasPrefix(reply, "Zookeeper version") {
			return fmt.Errorf("ZooKeeper answered %q", reply)
		}
		return err
	}
	check(tb, p.start())
	return p
}
