package e2e

import (
	"fmt"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

func TestFunctionFillsAColumnThatCheckAndWorkersKnow(t *testing.T) {
	t.Parallel()
	installed, migrated := testdb.New(t, testdb.Postgres), testdb.New(t, testdb.Postgres)
	on(t, storeURL(installed)).ok("function")
	offline := shell{T: t}
	testdb.Exec(t, migrated.Open(t), offline.ok("schema", "postgres")+offline.ok("function", twitter, "--sql"))
	contains(t, offline.ok("function", twitter, "--sql", "--goose"), "StatementBegin\nDO ", ";\n-- +goose StatementEnd")

	for _, d := range []testdb.Database{installed, migrated} {
		sh := on(t, storeURL(d))
		sh.ok("function")
		testdb.Exec(t, d.Open(t), "CREATE TABLE orders (id bigint PRIMARY KEY DEFAULT firn_next_id())", "INSERT INTO orders SELECT FROM generate_series(1, 100)")
		contains(t, sh.ok("workers"), "1 held, 1023 free", "permanent", "firn_next_id()")
		sh.ok("check")
		equal(t, sh.ok("check", "orders", "--sql", "after"), "")
	}
	sh := onSQLite(t)
	sh.ok("new")
	sh.fails("firn reserve", "function")
}

func TestReserveGivesKeysToInsertSelect(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE imported (item INT)", "INSERT INTO imported VALUES (1), (2), (3)", "CREATE TABLE orders (id BIGINT PRIMARY KEY, item INT)")
		for range 2 {
			testdb.Exec(t, db, fmt.Sprintf("INSERT INTO orders (id, item) SELECT %s, item FROM (SELECT row_number() OVER () AS n, item FROM imported) AS numbered",
				sh.ok("reserve", twitter, "-n", "3", "--workers", "5")))
		}
		var rows int
		must(t, db.QueryRow("SELECT count(*) FROM orders WHERE ((id >> 12) & 1023) = 5").Scan(&rows))
		equal(t, rows, 6)
		sh.released()
		sh.fails("1 to 61440000", "reserve", "-n", "61440001")
	})
}
