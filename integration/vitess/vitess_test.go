// Package vitess tests Firn through vtgate, on two shards. Run it with "make test-vitess".
package vitess

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// TestVitess starts one cluster for all cases, since that is slow.
func TestVitess(t *testing.T) {
	c := start(t)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(t, c) })
	}
}

var tests = []struct {
	name string
	run  func(*testing.T, cluster)
}{
	{"a sharded keyspace is refused with the step to take", testShardedStore},
	{"a pool may name a tablet type or no keyspace", testTargets},
	{"the stores conform", testConformance},
	{"vindexes spread keys as the manual says", testSpread},
	{"GORM", testGORM},
	{"Audit tells the truth", testAudit},
	{"Ent", testEnt},
	{"an upsert may have more rows than a query may return", testLargeUpsert},
	{"the command", testCommand},
	{"Firn outlasts the unsharded keyspace and a sequence does not", testOutage},
	{"a failover of the unsharded keyspace is noticed from the sharded one", testFailover},
}

type cluster struct {
	*testdb.Vitess
	main, shop *sql.DB
}

func start(tb testing.TB) cluster {
	v := testdb.StartVitess(tb)
	c := cluster{v, v.Main.Open(tb), v.Shop.Open(tb)}
	testdb.Exec(tb, c.main,
		"CREATE TABLE names (name VARCHAR(50) PRIMARY KEY, keyspace_id VARBINARY(16))",
		"CREATE TABLE sequence (id INT PRIMARY KEY, next_id BIGINT, cache BIGINT) COMMENT 'vitess_sequence'",
		"INSERT INTO sequence (id, next_id, cache) VALUES (0, 1, 1000)")
	testdb.Exec(tb, c.shop,
		"CREATE TABLE parents (id BIGINT PRIMARY KEY, name VARCHAR(50) NOT NULL UNIQUE, age BIGINT)",
		"CREATE TABLE childs (id BIGINT PRIMARY KEY, name VARCHAR(50), parent_id BIGINT, account_id BIGINT, place_id BIGINT)",
		"CREATE TABLE sequenced (id BIGINT PRIMARY KEY, name VARCHAR(50) NOT NULL UNIQUE, age BIGINT)")
	return c
}

// A sharding is the column vindexes of the table "parents". Children go by their own keys.
type sharding struct{ name, vindexes string }

var (
	byKey    = sharding{"by key", `{"column": "id", "name": "xxhash"}`}
	byLookup = sharding{"by key with a lookup vindex", byKey.vindexes + `, {"column": "name", "name": "by_name"}`}
	byName   = sharding{"by another column", `{"column": "name", "name": "xxhash"}`}

	shardings = []sharding{byKey, byLookup, byName}
)

// shard empties the tables, and has vtgate route them by s from now on.
func (c cluster) shard(tb testing.TB, s sharding) {
	tb.Helper()
	c.Shard(tb, `"xxhash": {"type": "xxhash"}, "hash": {"type": "hash"}, "numeric": {"type": "numeric"},
		"by_name": {"type": "consistent_lookup_unique", "owner": "parents", "params": {"table": "main.names", "from": "name", "to": "keyspace_id"}}`,
		fmt.Sprintf(`"parents": {"column_vindexes": [%s]}, "childs": {"column_vindexes": [%s]},
		"sequenced": {"column_vindexes": [%[2]s], "auto_increment": {"column": "id", "sequence": "main.sequence"}}`, s.vindexes, byKey.vindexes))
	testdb.Exec(tb, c.shop, "TRUNCATE childs", "TRUNCATE parents", "TRUNCATE sequenced", "TRUNCATE main.names")
}

// lease opens a generator from the pool on the sharded keyspace.
func (c cluster) lease(tb testing.TB, opts ...assigner.Option) *assigner.Generator {
	tb.Helper()
	ids, err := assigner.Open(tb.Context(), c.shop, append(opts, assigner.WithTable("main.firn_workers"))...)
	must(tb, err)
	tb.Cleanup(func() { ids.Close() })
	return ids
}

// column returns the one column of a query's rows.
func column[T any](tb testing.TB, db *sql.DB, query string, args ...any) (values []T) {
	tb.Helper()
	rows, err := db.QueryContext(tb.Context(), query, args...)
	must(tb, err)
	defer rows.Close()
	for rows.Next() {
		var value T
		must(tb, rows.Scan(&value))
		values = append(values, value)
	}
	must(tb, rows.Err())
	return values
}

func next(tb testing.TB, ids sqltype.Source) sqltype.ID {
	tb.Helper()
	id, err := ids.Next(tb.Context())
	must(tb, err)
	return id
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func mentions(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want one that mentions %q", err, want)
	}
}
