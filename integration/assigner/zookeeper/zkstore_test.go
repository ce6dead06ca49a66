package zookeeper_test

import (
	"errors"
	"io"
	"log"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/assigner/zkstore"
	"github.com/firnid/firn/integration/internal/kvtest"
	"github.com/firnid/firn/integration/internal/testdb"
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

	t.Run("OpensTheFirstFormat", func(t *testing.T) {
		conn := connect(t, server.Addr)
		kvtest.OpensDump(t, open(t, conn, "/firn"), func(node, value string) {
			if _, err := conn.Create(node, []byte(value), 0, zk.WorldACL(zk.PermAll)); err != nil && !errors.Is(err, zk.ErrNodeExists) {
				t.Fatal(err)
			}
		})
	})

	t.Run("CallsReturnWhenTheNetworkStalls", func(t *testing.T) {
		relay := testdb.NewRelay(t, server.Addr)
		kvtest.ReturnsWhenStalled(t, open(t, connect(t, relay.Addr), "/stalled"), relay)
	})

	t.Run("RecordsOutliveTheSessionHoweverTheRootIsTyped", func(t *testing.T) {
		conn, want := connect(t, server.Addr), assigner.Record{Worker: 7, Owner: "A", Until: 100}
		if err := open(t, conn, "/a/b").Create(t.Context(), "n", want); err != nil {
			t.Fatal(err)
		}
		conn.Close()
		for _, root := range []string{"/a/b", "/a/b/", "//a//b", " /a/b\r\n"} {
			if got, _, err := open(t, connect(t, server.Addr), root).Get(t.Context(), "n", 7); got != want || err != nil {
				t.Errorf("under %q the record is %+v, %v", root, got, err)
			}
		}
	})

	t.Run("AnACLKeepsOthersOutAndParentsNeedNoRights", func(t *testing.T) {
		conn := connect(t, server.Addr)
		acl := zk.DigestACL(zk.PermCreate|zk.PermRead|zk.PermWrite, "ids", "secret")
		_, parentErr := conn.Create("/locked", nil, 0, zk.WorldACL(zk.PermAll))
		_, rootErr := conn.Create("/locked/firn", nil, 0, acl)
		_, lockErr := conn.SetACL("/locked", zk.WorldACL(zk.PermRead), -1)
		if err := errors.Join(parentErr, rootErr, lockErr, conn.AddAuth("digest", []byte("ids:secret"))); err != nil {
			t.Fatal(err)
		}
		g, err := assigner.OpenStore(t.Context(), open(t, conn, "/locked/firn", zkstore.WithACL(acl)))
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()

		other := connect(t, server.Addr)
		_, newErr := zkstore.New(t.Context(), other, "/locked/firn")
		if _, _, err := other.Get("/locked/firn/workers/default/layout"); !errors.Is(err, zk.ErrNoAuth) || !errors.Is(newErr, zk.ErrNoAuth) {
			t.Errorf("without the account, a read returned %v and New %v", err, newErr)
		}
	})

	t.Run("BadArgumentsAreRefused", func(t *testing.T) {
		conn := connect(t, server.Addr)
		for root, want := range map[string]string{"": "empty", "/": "below the top", "/a/..": "below the top", "firn": `"/firn"`, "/a\x00": "not printable"} {
			_, err := zkstore.New(t.Context(), conn, root)
			kvtest.WantError(t, err, want)
		}
		_, err := zkstore.New(t.Context(), nil, "/firn")
		kvtest.WantError(t, err, "connection is nil")
		_, err = zkstore.New(t.Context(), conn, "/firn", nil)
		kvtest.WantError(t, err, "Option is nil")
		_, err = zkstore.New(t.Context(), conn, "/firn", zkstore.WithACL(nil))
		kvtest.WantError(t, err, "ACL is empty")
	})
}
