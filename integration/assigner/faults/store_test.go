//go:build linux

package faults

import (
	"context"
	"crypto/rand"
	"database/sql"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	_ "github.com/lib/pq" // registers "postgres"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite" // registers "sqlite"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/assigner/zkstore"
	"github.com/firnid/firn/integration/internal/testdb"
)

// An address tells a child how to reach a store.
type address struct {
	testdb.Database
	Client string // a SQL driver's name, redisClient or zkClient
	Root   string // what the last two put their keys under; their DSN is host:port
}

const (
	redisClient = "redis"
	zkClient    = "zookeeper"
)

func addressOf(d testdb.Database) address { return address{Database: d, Client: d.Driver()} }

func (a address) pool() *sql.DB {
	db, err := sql.Open(a.Client, a.DSN)
	must(err)
	return db
}

// open opens a generator on a client of its own, which lasts as long as the child.
func (a address) open(opts []assigner.Option) (*assigner.Generator, error) {
	var (
		ctx   = context.Background()
		store assigner.Store
		err   error
	)
	switch a.Client {
	case redisClient:
		store, err = redisstore.New(redis.NewClient(&redis.Options{Addr: a.DSN}), redisstore.WithPrefix(a.Root))
	case zkClient:
		var conn *zk.Conn
		conn, _, err = zk.Connect([]string{a.DSN}, 4*time.Second, zk.WithLogInfo(false))
		must(err)
		store, err = zkstore.New(ctx, conn, "/"+a.Root)
	default:
		return assigner.Open(ctx, a.pool(), opts...)
	}
	must(err)
	return assigner.OpenStore(ctx, store, opts...)
}

// relayed puts a relay in front of the store.
func (a address) relayed(t *testing.T) (address, *testdb.Relay) {
	if a.Root != "" {
		relay := testdb.NewRelay(t, a.DSN)
		a.DSN = relay.Addr
		return a, relay
	}
	relay := testdb.NewRelay(t, a.Addr())
	a.Database = a.Via(relay.Addr)
	return a, relay
}

// A site is an unused lease store and an empty table.
type site struct{ store, data address }

func sqlSite(t *testing.T, d testdb.Database) site {
	db := d.Open(t)
	defer db.Close()
	testdb.Exec(t, db, createParents)
	return site{addressOf(d), addressOf(d)}
}

// A backend is a kind of lease store.
type backend struct {
	name string

	// shared returns a maker of sites on a server that must be left running.
	shared func(*testing.T) func(*testing.T) site

	// private does so on a server of its own. It is nil for SQLite.
	private func(*testing.T) (*testdb.Process, func(*testing.T) site)
}

var backends = []backend{
	sqlBackend(testdb.SQLite), sqlBackend(testdb.MySQL), sqlBackend(testdb.MariaDB), sqlBackend(testdb.Postgres),
	keyValueBackend(redisClient, func(tb testing.TB) *testdb.Process { return testdb.StartRedis(tb) }),
	keyValueBackend(zkClient, testdb.StartZooKeeper),
}

// keyValueBackend keeps the rows in SQLite.
func keyValueBackend(client string, start func(testing.TB) *testdb.Process) backend {
	private := func(t *testing.T) (*testdb.Process, func(*testing.T) site) {
		server := start(t)
		return server, func(t *testing.T) site {
			s := sqlSite(t, testdb.New(t, testdb.SQLite))
			s.store = address{Database: testdb.Database{DSN: server.Addr}, Client: client, Root: rand.Text()}
			return s
		}
	}
	return backend{name: client, private: private, shared: func(t *testing.T) func(*testing.T) site {
		_, newSite := private(t)
		return newSite
	}}
}

func sqlBackend(kind testdb.Kind) backend {
	b := backend{name: string(kind), shared: func(*testing.T) func(*testing.T) site {
		return func(t *testing.T) site { return sqlSite(t, testdb.New(t, kind)) }
	}}
	if kind != testdb.SQLite {
		b.private = func(t *testing.T) (*testdb.Process, func(*testing.T) site) {
			s := testdb.Start(t, kind, testdb.Config{})
			return s.Process, func(t *testing.T) site { return sqlSite(t, s.New(t)) }
		}
	}
	return b
}
