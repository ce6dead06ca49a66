package e2e

import (
	"crypto/rand"
	"io"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/nacostest"
	"github.com/firnid/firn/integration/internal/testdb"
)

// password needs every kind of escaping in a URL. Tests look for its two halves.
const password = "opal@/:?#% ruby"

func account(user string) string { return url.UserPassword(user, password).String() + "@" }

func hidesPassword(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "opal") || strings.Contains(text, "ruby") {
		t.Errorf("the password is in %q", text)
	}
}

// readOnly runs each command that must create nothing.
func readOnly(sh shell) {
	for _, args := range [][]string{{"workers"}, {"segments"}, {"check"}, {"decode", "1"}, {"new", "--segment", "orders"}} {
		sh.run(args...)
	}
}

func TestRedisIsAStore(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t, "--requirepass", password)
	client := redis.NewClient(&redis.Options{Addr: server.Addr, Password: password, DB: 2})
	defer client.Close()
	sh := on(t, "redis://"+account("")+server.Addr+"/2?prefix=shop:")
	readOnly(sh)
	equal(t, client.DBSize(t.Context()).Val(), 0)
	issuesSnowflakes(t, sh)
	issuesCounters(t, sh)
	equal(t, client.Exists(t.Context(), "shop:{workers}:default", "shop:segments").Val(), 2)

	sh.fails("--database", "check")
	sh.fails("only a SQL database", "segments", "--segment-format", "leaf")
	must(t, client.ConfigSet(t.Context(), "maxmemory-policy", "allkeys-lru").Err())
	sh.fails("noeviction", "new", twitter)
}

func TestRedisWorksWithTheManualsAccount(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t, "--user", "firn", "on", ">"+password, "~firn:*", "+eval", "+info", "+time", "+@hash")
	sh := on(t, "redis://"+account("firn")+server.Addr)
	issuesSnowflakes(t, sh)
	issuesCounters(t, sh)
}

func TestRedisClusterIsAStore(t *testing.T) {
	t.Parallel()
	for i, master := range testdb.StartRedisCluster(t) {
		sh := on(t, "redis://"+master.Addr+"?cluster=true")
		sh.ok("new", twitter, "--workers", string(rune('0'+i)))
		equal(t, len(sh.workers().Workers), i+1)
	}
}

func TestZooKeeperIsAStore(t *testing.T) {
	t.Parallel()
	server := testdb.StartZooKeeper(t)
	conn, _, err := zk.Connect([]string{server.Addr}, 30*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	defer conn.Close()

	sh := on(t, "zk://"+server.Addr+","+server.Addr+"/apps/firn")
	readOnly(sh)
	created, _, err := conn.Exists("/apps")
	must(t, err)
	equal(t, created, false)
	issuesSnowflakes(t, sh)
	sh.fails("--segment-store", "segments")
	on(t, "zk://"+server.Addr).fails("path", "new")

	on(t, "zk://"+account("app")+server.Addr+"/private").ok("new", twitter)
	on(t, "zk://"+server.Addr+"/private").fails("not authenticated", "new")
}

func TestNacosIsAStore(t *testing.T) {
	t.Parallel()
	server := nacostest.Start(t, nacostest.Config{User: "app", Password: password})
	sh := on(t, "nacos://"+account("app")+server.Addr+"?namespace=shop")
	readOnly(sh)
	equal(t, len(server.Configs()), 0)
	issuesSnowflakes(t, sh)
	for key := range server.Configs() {
		equal(t, key.Tenant, "shop")
	}
	on(t, "nacos://"+server.Addr+"?namespaceId=shop").fails("cannot have the parameter", "new")
	hidesPassword(t, on(t, "nacos://"+account("other")+server.Addr).fails("nacos://"+server.Addr, "new"))

	// Without counters it still serves snowflakes.
	s := sh.serve()
	equal(t, len(s.ids("/v1/ids")), 1)
	equal(t, s.get("/v1/ids?segment=orders").status, 404)
}

func TestReadOnlyCommandsCreateNoTable(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		readOnly(sh)
		for _, table := range []string{"firn_workers", "firn_workers_layout", "firn_segments"} {
			if _, err := d.Open(t).Exec("SELECT 1 FROM " + table); err == nil {
				t.Errorf("%s was created", table)
			}
		}
	})
}

func TestReadOnlyCommandsCreateNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	files := func() int {
		entries, err := os.ReadDir(dir)
		must(t, err)
		return len(entries)
	}
	path := filepath.Join(dir, "my 100% 1.db")
	sh := on(t, "sqlite:"+path)
	readOnly(sh)
	sh.fails("no such file", "workers")
	equal(t, files(), 0)

	sh.ok("new")
	db := testdb.Database{Kind: testdb.SQLite, DSN: path}.Open(t)
	testdb.Exec(t, db, "PRAGMA journal_mode = WAL", "SELECT 1 FROM firn_workers")
	must(t, db.Close())
	must(t, os.Remove(path+"-firn")) // the lease file of "new"
	readOnly(sh)
	equal(t, files(), 1)
}

// asReader makes an account that may only read the tables that exist.
func asReader(t *testing.T, d testdb.Database) testdb.Database {
	db, user := d.Open(t), "firn_"+strings.ToLower(rand.Text()[:12])
	grant := []string{"CREATE USER " + user + " IDENTIFIED BY '" + password + "'", "GRANT SELECT ON " + d.Name() + ".* TO " + user}
	drop := "DROP USER " + user
	if d.Kind == testdb.Postgres {
		grant = []string{"CREATE USER " + user + " PASSWORD '" + password + "' IN ROLE pg_read_all_data"}
	}
	testdb.Exec(t, db, grant...)
	t.Cleanup(func() {
		_, err := db.Exec(drop)
		must(t, err)
	})
	return d.As(user, password)
}

func TestPasswordsStayOutOfDriversMessages(t *testing.T) {
	each(t, testdb.Servers, func(t *testing.T, d testdb.Database, _ shell) {
		store := storeURL(d.As("nobody", password))
		sh := on(t, store)
		hidesPassword(t, sh.fails(d.Addr(), "workers"))
		hidesPassword(t, sh.ok("workers", "--help"))
		if d.Kind == testdb.Postgres {
			hidesPassword(t, on(t, store+"&sslpassword=opal-ruby&connect_timeout=soon").fails("connect_timeout", "new"))
		}
	})
}

func TestPasswordsStayOutOfAServersMessages(t *testing.T) {
	t.Parallel()
	// Such a Redis quotes the arguments of the command that it does not know.
	server := testdb.StartRedis(t, "--rename-command", "HELLO", "", "--rename-command", "AUTH", "")
	hidesPassword(t, on(t, "redis://"+account("")+server.Addr).fails("xxxxx", "new"))
}

func TestPasswordsStayOutOfUsageErrors(t *testing.T) {
	t.Parallel()
	const store = "oracle://app:opal-ruby@/shop" // names no host, and no scheme that would connect
	for _, args := range [][]string{
		{store}, {"workers", store}, {"decode", store}, {"schema", store}, {"new", "-store=" + store}, {"new", "-n", store},
		{"new", "--store", store}, {"new", "--store=" + store}, {"check", "--database", store}, {"workers", "user=app password=opal-ruby"},
	} {
		hidesPassword(t, shell{T: t}.fails("URL", args...))
	}
	hidesPassword(t, shell{T: t}.reading(store).fails("line 1", "decode"))
}
