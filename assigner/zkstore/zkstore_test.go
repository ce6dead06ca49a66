package zkstore_test

import (
	"io"
	"log"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/assigner/zkstore"
	"github.com/firnid/firn/internal/testdb"
)

func connect(t *testing.T, addr string) *zk.Conn {
	t.Helper()
	conn, _, err := zk.Connect([]string{addr}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return conn
}

func open(t *testing.T, conn *zk.Conn, root string, opts ...zkstore.Option) assigner.Store {
	t.Helper()
	store, err := zkstore.New(t.Context(), conn, root, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

// One server serves every case, because a JVM is slow to start.
func TestZooKeeper(t *testing.T) {
	server := testdb.StartZooKeeper(t)
	t.Run("Conformance", func(t *testing.T) {
		storetest.Run(t, func(t *testing.T) assigner.Store { return open(t, connect(t, server.Addr), "/apps/firn") })
	})
}
