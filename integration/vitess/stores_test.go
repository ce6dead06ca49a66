package vitess

import (
	"database/sql"
	"slices"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	leasetest "github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	countertest "github.com/firnid/firn/segment/storetest"
	"github.com/firnid/firn/snowflake"
)

func testShardedStore(t *testing.T, c cluster) {
	const hint = "unsharded keyspace"
	c.shard(t, byKey)
	_, err := assigner.Open(t.Context(), c.shop)
	mentions(t, err, hint)
	_, err = assigner.Open(t.Context(), c.shop, assigner.WithoutCreate())
	mentions(t, err, hint)
	_, err = assigner.Open(t.Context(), c.main, assigner.WithTable("shop.firn_workers"))
	mentions(t, err, hint)
	_, err = segment.Open(t.Context(), c.shop, "orders")
	mentions(t, err, hint)
	if left := column[string](t, c.shop, "SHOW TABLES LIKE 'firn%'"); len(left) > 0 {
		t.Errorf("the shards have gained the tables %v", left)
	}
}

func testTargets(t *testing.T, c cluster) {
	for target, prefix := range map[string]string{"main": "", "main@primary": "", "@primary": "main.", "": "main."} {
		t.Run(target, func(t *testing.T) {
			db := testdb.Database{Kind: testdb.MySQL, DSN: "root@tcp(" + c.Main.Addr() + ")/" + target}.Open(t)
			ids, err := assigner.Open(t.Context(), db, assigner.WithTable(prefix+"firn_workers"))
			must(t, err)
			must(t, ids.Close())
			numbers, err := segment.Open(t.Context(), db, "targets", segment.WithTable(prefix+"firn_segments"))
			must(t, err)
			next(t, numbers)
			must(t, numbers.Close())
		})
	}
}

func testConformance(t *testing.T, c cluster) {
	for d, prefix := range map[testdb.Database]string{c.Main: "", c.Shop: "main.other_"} {
		t.Run("leases from a pool on "+d.Name(), func(t *testing.T) {
			leasetest.Run(t, func(t *testing.T) assigner.Store {
				store, err := assigner.NewSQLStore(t.Context(), d.Open(t), assigner.WithTable(prefix+"firn_workers"))
				must(t, err)
				return store
			})
		})
		t.Run("counters from a pool on "+d.Name(), func(t *testing.T) { countertest.Run(t, counters(d.Open(t), prefix+"firn_segments")) })
	}
}

func counters(db *sql.DB, table string) func(*testing.T) segment.Store {
	return func(t *testing.T) segment.Store {
		store, err := segment.NewSQLStore(db, segment.WithTable(table))
		must(t, err)
		return store
	}
}

func testFailover(t *testing.T, c cluster) {
	const lease = 20 * time.Second
	opts := []assigner.Option{assigner.WithNamespace("failover"), assigner.WithLease(lease)}
	ahead := func() time.Duration {
		ids := c.lease(t, opts...)
		defer ids.Close()
		return time.Until(snowflake.Twitter().Decode(next(t, ids)).Time)
	}
	for range 8 { // Each shard of the pool's own keyspace has another identity.
		if d := ahead(); d > lease/4 {
			t.Fatalf("with no failover, IDs are %v ahead", d)
		}
	}
	countertest.RunFailover(t, counters(c.shop, "main.firn_segments"), func() { c.ReplaceMain(t) })
	if d := ahead(); d < lease/2 {
		t.Errorf("after a failover, IDs are %v ahead, and not a lease", d)
	}
}

func testSpread(t *testing.T, c cluster) {
	const rows = 2000
	db := withFirn(t, c.shop, c.lease(t))
	for _, vindex := range []string{"xxhash", "hash", "numeric"} {
		c.shard(t, sharding{vindexes: `{"column": "id", "name": "` + vindex + `"}`})
		must(t, db.Create(newParents(rows)).Error)
		var counts []int
		for _, shard := range c.Shards {
			counts = append(counts, column[int](t, shard.Open(t), "SELECT COUNT(*) FROM parents")...)
		}
		// A fair coin is this uneven less than once in 10^18 runs.
		if least := slices.Min(counts); counts[0]+counts[1] != rows || vindex == "numeric" && least > 0 || vindex != "numeric" && least < rows*4/10 {
			t.Errorf("%s gives the shards %v rows", vindex, counts)
		}
	}
}
