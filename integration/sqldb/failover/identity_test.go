package failover_test

import (
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
)

// identity reads the identity of table t's server as a store does.
func identity(t *testing.T, d testdb.Database) string {
	t.Helper()
	db := open(t, d.Open(t))
	var id sqldb.Identity
	table, err := db.Locate(t.Context(), "t")
	check(t, err)
	expr, err := db.Identity(t.Context(), table)
	if err == nil {
		err = db.Write(t.Context(), func(tx sqldb.Tx) error {
			return tx.QueryRow(t.Context(), "SELECT "+expr+", COUNT(*) FROM t").Scan(append(id.Fields(), new(int))...)
		})
	}
	if err != nil || len(id.Text) > 64 || (id.Text == "") != (d.Kind == testdb.SQLite) {
		t.Fatalf("the identity is %+v, %v", id, err)
	}
	return id.Text
}

func TestIdentityIsTheSameInEverySession(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		testdb.Exec(t, d.Open(t), createTable)
		other := d
		if d.Kind.IsMySQL() {
			other = d.With("time_zone", "'+12:45'").With("sql_mode", "'ANSI'").With("charset", "latin1").With("autocommit", "0")
		} else if d.Kind == testdb.Postgres {
			other = d.With("timezone", "Pacific/Chatham")
		}
		if a, b := identity(t, d), identity(t, other); a != b {
			t.Errorf("one server has the identities %q and %q", a, b)
		}
	})
}

func TestIdentityChangesAtARestore(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, kind)
			testdb.Exec(t, d.Open(t), createTable)
			restore, before := testdb.Dump(t, d), identity(t, d)
			if restore(); identity(t, d) == before {
				t.Errorf("the identity is still %q", before)
			}
		})
	}
}

func TestIdentityChangesAtAPromotionAndNotAtARestart(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			p := testdb.StartPair(t, kind, testdb.Async)
			d := p.New(t)
			testdb.Exec(t, d.Open(t), createTable)
			p.CatchUp(t)
			first := identity(t, d)
			p.Lag()
			testdb.Exec(t, d.Open(t), "INSERT INTO t VALUES (1)")
			if p.Primary.Restart(t); identity(t, d) != first {
				t.Errorf("a restart changed the identity from %q to %q", first, identity(t, d))
			}
			if p.Failover(t); identity(t, d) == first {
				t.Errorf("after a promotion the identity is still %q", first)
			}
			if n := count(t, d); n != 0 {
				t.Errorf("the lagging replica has %d rows", n)
			}
		})
	}
}

// Managed services refuse some functions. Each is taken away in turn.
func TestIdentityFallsBackWhenPostgreSQLRefusesAQuery(t *testing.T) {
	t.Parallel()
	p := testdb.StartPair(t, testdb.Postgres, testdb.Async)
	d := p.New(t)
	revoke := func(function string) {
		testdb.Exec(t, d.As("postgres", "").Open(t), "REVOKE EXECUTE ON FUNCTION "+function+" FROM PUBLIC")
	}
	testdb.Exec(t, d.Open(t), createTable)
	revoke("pg_control_system")
	identity(t, d)
	revoke("pg_walfile_name")
	before := identity(t, d)
	p.CatchUp(t)
	if p.Failover(t); identity(t, d) == before {
		t.Errorf("after a promotion the identity is still %q", before)
	}
	revoke("pg_postmaster_start_time")
	_, err := open(t, d.Open(t)).Identity(t.Context(), "t")
	wantError(t, err, "pg_postmaster_start_time")
}
