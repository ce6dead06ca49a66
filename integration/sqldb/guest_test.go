package sqldb_test

import (
	"database/sql"
	"errors"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// An app has a generator of each kind, which write often.
type app struct {
	leased  *assigner.Generator
	counter *segment.Generator
}

func startApp(t *testing.T, pool *sql.DB) app {
	t.Helper()
	leased, err := assigner.Open(t.Context(), pool, assigner.WithLease(time.Second))
	check(t, err)
	t.Cleanup(func() { leased.Close() })
	counter, err := segment.Open(t.Context(), pool, "orders", segment.WithoutCache())
	check(t, err)
	t.Cleanup(func() { counter.Close() })
	return app{leased, counter}
}

func (a app) stop(t *testing.T) {
	t.Helper()
	check(t, errors.Join(a.leased.Close(), a.counter.Close()))
}

func value(t *testing.T, pool *sql.DB, query string) (n int64) {
	t.Helper()
	check(t, pool.QueryRow(query).Scan(&n))
	return n
}

func TestTheTablesStayWhereOpenFoundThem(t *testing.T) {
	t.Parallel()
	testdb.EachServer(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		dialect := open(t, d.Open(t)).Dialect
		home, tenant := dialect.Quote(d.Name()+`?'".x`), dialect.Quote(d.Name()+"_tenant")
		use, drop := "USE ", ""
		if d.Kind == testdb.Postgres {
			use, drop = "SET search_path = ", " CASCADE"
		}
		pool, observer := d.Open(t), d.Open(t)
		pool.SetMaxOpenConns(1)
		testdb.Exec(t, pool, "CREATE SCHEMA "+home, "CREATE SCHEMA "+tenant, use+tenant)
		defer testdb.Exec(t, observer, "DROP SCHEMA "+home+drop, "DROP SCHEMA "+tenant+drop)
		startApp(t, pool).stop(t)
		testdb.Exec(t, pool, use+home)
		a := startApp(t, pool)
		testdb.Exec(t, pool, use+tenant)

		state := func(schema string) int64 {
			return value(t, observer, "SELECT (SELECT MAX(until_tick) FROM "+schema+".firn_workers) + "+
				"(SELECT last_granted FROM "+schema+".firn_segments WHERE name = 'orders')")
		}
		before, untouched := state(home), state(tenant)
		testdb.Await(t, "a renewal", func() bool { return state(home) > before || state(tenant) > untouched })
		id, err := a.counter.Next(t.Context())
		if a.stop(t); err != nil || id != 1 || state(tenant) != untouched {
			t.Errorf("the counter gave %d, %v, and the tenant's tables moved by %d", id, err, state(tenant)-untouched)
		}
	})
}

func TestPostgreSQLsToolsWorkAsWithoutFirn(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("pg_dump"); err != nil {
		testdb.Missing(t, "pg_dump")
	}
	const psql = `psql -X -v ON_ERROR_STOP=1 -d`
	for name, script := range map[string]string{
		"clean":                 `pg_dump --clean -d "$1" -f "$3" && ` + psql + ` "$1" -f "$3"`,
		"clean, by a pattern":   `pg_dump --clean -t 'public.*' -d "$1" -f "$3" && ` + psql + ` "$1" -f "$3"`,
		"pg_restore":            `pg_dump -Fc -d "$1" -f "$3" && pg_restore --clean --if-exists --exit-on-error -j 2 -d "$1" "$3"`,
		"without Firn's tables": `pg_dump -T 'firn_workers*' -d "$1" -f "$3" && ` + psql + ` "$2" -f "$3"`,
		"drop":                  psql + ` "$1" -c 'DROP TABLE firn_workers, firn_workers_layout, firn_segments' && ! pg_dump -d "$1" | grep firn_[a-z]*[^a-z0-9]`,
		"truncate":              psql + ` "$1" -c 'TRUNCATE firn_workers, firn_workers_layout, firn_segments'`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, testdb.Postgres)
			pool := d.Open(t)
			startApp(t, pool).stop(t)
			cmd := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", d.DSN, testdb.New(t, testdb.Postgres).DSN, filepath.Join(t.TempDir(), "dump"))
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			startApp(t, pool).stop(t)
			if n := value(t, pool, "SELECT COUNT(*) FROM pg_indexes WHERE tablename LIKE 'firn%'"); n != 3 {
				t.Errorf("%d of Firn's tables have a key", n)
			}
		})
	}
}

// pg_restore drops the tables, creates them, loads their rows and only then adds their keys.
func TestRunningGeneratorsDoNotBreakARestore(t *testing.T) {
	t.Parallel()
	pool := testdb.New(t, testdb.Postgres).Open(t)
	a := startApp(t, pool)
	last, err := a.counter.Next(t.Context())
	check(t, err)
	keys := map[string]string{"firn_workers": "namespace, worker", "firn_workers_layout": "namespace", "firn_segments": "name"}
	step := func(statement func(table string) string) {
		for table := range keys {
			testdb.Exec(t, pool, statement(table))
		}
	}
	struggle := func() {
		before := a.leased.Status().Failures
		if _, err := a.counter.Next(t.Context()); !errors.Is(err, segment.ErrUnavailable) {
			t.Fatalf("the counter returned %v", err)
		}
		testdb.Await(t, "more attempts", func() bool { return a.leased.Status().Failures > before+1 })
	}
	step(func(table string) string { return "CREATE TABLE old_" + table + " AS TABLE " + table })
	step(func(table string) string { return "DROP TABLE " + table })
	struggle()
	step(func(table string) string { return "CREATE TABLE " + table + " (LIKE old_" + table + ")" })
	struggle()
	step(func(table string) string { return "INSERT INTO " + table + " TABLE old_" + table })
	step(func(table string) string { return "ALTER TABLE " + table + " ADD PRIMARY KEY (" + keys[table] + ")" })

	var id sqltype.ID
	testdb.Await(t, "both to recover", func() bool {
		id, err = a.counter.Next(t.Context())
		return err == nil && a.leased.Status().Healthy
	})
	if id <= last {
		t.Errorf("%d came after %d", id, last)
	}
}

// Tests do this between cases, with one generator for all of them.
func TestEveryTableCanBeEmptiedUnderRunningGenerators(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		pool := d.Open(t)
		a, seen, empty := startApp(t, pool), map[sqltype.ID]bool{}, "TRUNCATE TABLE "
		if d.Kind == testdb.SQLite {
			empty = "DELETE FROM "
		}
		for range 3 {
			for _, source := range []sqltype.Source{a.leased, a.counter} {
				id, err := source.Next(t.Context())
				if check(t, err); seen[id] {
					t.Errorf("ID %d repeats", id)
				}
				seen[id] = true
			}
			testdb.Exec(t, pool, empty+"firn_workers", empty+"firn_workers_layout", empty+"firn_segments")
			time.Sleep(500 * time.Millisecond)
		}
		a.stop(t)
	})
}
