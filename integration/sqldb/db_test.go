package sqldb_test

import (
	"errors"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
)

func TestOpenFindsTheDialect(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		want, _ := sqldb.ParseDialect(string(d.Kind))
		if db := open(t, d.Open(t)); db.Dialect != want || db.InMemory() {
			t.Errorf("dialect %q, in memory %v; want %q on disk", db.Dialect, db.InMemory(), want)
		}
	})
}

func TestRequireSurvivesARaceToCreate(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := open(t, d.Open(t))
		together(t, 16, func(int) error {
			return db.Require(t.Context(), "t", "n", db.CreateTable("t", "n BIGINT PRIMARY KEY"), false)
		})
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
	if err = errors.Join(err, pool.QueryRow("PRAGMA synchronous").Scan(&after)); err != nil || during != 3 || after != 1 {
		t.Errorf("synchronous was %d during the write and %d after it (%v); want 3 and 1", during, after, err)
	}
}

// SQL Server answers the first query as PostgreSQL does.
func TestAnotherDatabaseIsNotSupported(t *testing.T) {
	pool, mock, err := sqlmock.New()
	check(t, err)
	defer pool.Close()
	mock.ExpectQuery("SELECT CASE").WillReturnRows(sqlmock.NewRows([]string{""}).AddRow("postgres"))
	for range 2 {
		mock.ExpectQuery("version").WillReturnError(errors.New("mssql: 'version' is not a recognized built-in function name"))
	}
	if _, err := sqldb.Open(t.Context(), pool, ""); !errors.Is(err, sqldb.ErrUnsupported) {
		t.Errorf("Open = %v", err)
	}
}

func TestADatabaseThatIsDownIsNotCalledUnsupported(t *testing.T) {
	for _, kind := range testdb.Servers {
		d := testdb.New(t, kind)
		relay := testdb.NewRelay(t, d.Addr())
		pool := d.Via(relay.Addr).Open(t)
		check(t, pool.Ping())
		relay.Switch("")
		relay.Cut()
		if _, err := sqldb.Open(t.Context(), pool, ""); err == nil || errors.Is(err, sqldb.ErrUnsupported) {
			t.Errorf("%s: Open = %v", kind, err)
		}
	}
}

func TestAnyTextStaysText(t *testing.T) {
	texts := []string{"", "plain", `it's`, `\\`, `\\' OR 1 = 1 -- `, "?", "a\n", "$1", "Zürich 雪 😀", "/*! 1 */"}
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		ctx, db := t.Context(), open(t, d.Open(t))
		testdb.Exec(t, d.Open(t), db.CreateTable("t", "k "+db.KeyType(64)+" PRIMARY KEY", "v VARCHAR(64)"))
		for _, text := range texts {
			var got string
			err := db.Write(ctx, func(tx sqldb.Tx) error {
				_, err := tx.Exec(ctx, "INSERT INTO t VALUES (?, ?)", text, text)
				return errors.Join(err, tx.QueryRow(ctx, "SELECT v FROM t WHERE k = ? AND v = ?", text, text).Scan(&got))
			})
			if err != nil || got != text {
				t.Errorf("%q came back as %q, %v", text, got, err)
			}
		}
	})
}
