package sqltest_test

import (
	"database/sql"
	"errors"
	"sync"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func open(t *testing.T, pool *sql.DB) *sqldb.DB {
	t.Helper()
	db, err := sqldb.Open(t.Context(), pool, "")
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestOpenFindsTheDialect(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		want, _ := sqldb.ParseDialect(string(d.Kind))
		if db := open(t, d.Open(t)); db.Dialect != want || db.Memory != "" {
			t.Errorf("dialect %q, memory %q; want %q on disk", db.Dialect, db.Memory, want)
		}
	})
}

func TestEnsureSurvivesARaceToCreate(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := open(t, d.Open(t))
		var racers sync.WaitGroup
		for range 16 {
			racers.Go(func() {
				if err := db.Ensure(t.Context(), "t", "n", db.CreateTable("t", "n BIGINT PRIMARY KEY")); err != nil {
					t.Error(err)
				}
			})
		}
		racers.Wait()
	})
}

func TestAFailedWriteLeavesNoTransactionOpen(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		pool := d.Open(t)
		pool.SetMaxOpenConns(1)
		testdb.Exec(t, pool, "CREATE TABLE t (n BIGINT)")
		failure := errors.New("failure")
		err := open(t, pool).Write(t.Context(), func(tx sqldb.Tx) error {
			_, err := tx.Exec(t.Context(), "INSERT INTO t VALUES (?)", 1)
			return errors.Join(err, failure)
		})
		if !errors.Is(err, failure) {
			t.Fatalf("Write = %v", err)
		}

		testdb.Exec(t, pool, "INSERT INTO t VALUES (2)")
		var sum int
		if err := d.Open(t).QueryRow("SELECT SUM(n) FROM t").Scan(&sum); err != nil || sum != 2 {
			t.Errorf("another connection sees the sum %d, %v; want only the user's row", sum, err)
		}
	})
}

func TestWriteSyncsSQLiteAndRestoresTheSetting(t *testing.T) {
	pool := testdb.New(t, testdb.SQLite).With("_journal_mode", "WAL").With("_synchronous", "NORMAL").Open(t)
	pool.SetMaxOpenConns(1)
	var during, after int
	err := open(t, pool).Write(t.Context(), func(tx sqldb.Tx) error {
		return tx.QueryRow(t.Context(), "PRAGMA synchronous").Scan(&during)
	})
	if err = errors.Join(err, pool.QueryRow("PRAGMA synchronous").Scan(&after)); err != nil || during != 2 || after != 1 {
		t.Errorf("synchronous was %d during the write and %d after it (%v); want 2 and 1", during, after, err)
	}
}

func TestPoolsThatShareAMemoryDatabaseShareItsIdentity(t *testing.T) {
	identify := func(dsn string) string {
		return open(t, testdb.Database{Kind: testdb.SQLite, DSN: dsn}.Open(t)).Memory
	}
	const shared = "file:shared?mode=memory&cache=shared"
	if a, b := identify(shared), identify(shared); a == "" || a != b {
		t.Errorf("one database has the identities %q and %q", a, b)
	}
	if a, b := identify(":memory:"), identify(":memory:"); a == "" || a == b {
		t.Errorf("two databases have the identities %q and %q", a, b)
	}
}
