package core_test

import (
	"database/sql"
	"fmt"
	"math"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func openSQL(t *testing.T, db *sql.DB, name string, opts ...segment.Option) *segment.Generator {
	t.Helper()
	return opened(segment.Open(t.Context(), db, name, opts...))(t)
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestDumpFromTheFirstReleaseStillOpens(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, db *sql.DB, dialect string) {
		dump := string(must(os.ReadFile("testdata/v1." + dialect + ".sql"))(t))
		testdb.Exec(t, db, strings.Split(strings.TrimSpace(dump), ";\n")...)
		got := []sqltype.ID{
			next(t, openSQL(t, db, "orders", segment.WithoutCreate())),
			next(t, openSQL(t, db, "invoices", segment.WithRemainder(1, 2))),
			next(t, openSQL(t, db, "coupons", segment.WithRandomBits(16))) >> 16,
		}
		if got[0] != 1001 || got[1] != 9007199254742993 || got[2] != 1001 {
			t.Errorf("got %v", got)
		}
	}
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		check(t, d.Open(t), strings.Replace(string(d.Kind), "mariadb", "mysql", 1))
	})
	t.Run("memory", func(t *testing.T) {
		db := openMemory()
		defer db.Close()
		check(t, db, "sqlite")
	})
}

func TestSchemaServesWhereTablesMayNotBeCreated(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		opts := []segment.Option{segment.WithTable("order"), segment.WithoutCreate(), segment.WithDialect(string(d.Kind))}
		wantErr(t, errOf(segment.Open(t.Context(), db, "orders", opts...)), nil, "segment.Schema")
		testdb.Exec(t, db, must(segment.Schema(string(d.Kind), opts...))(t)...)
		if id := next(t, openSQL(t, db, "orders", opts...)); id != 1 {
			t.Errorf("got %d", id)
		}
	})
}

func TestFailedCommitsGrantNothingAndLeakNoConnection(t *testing.T) {
	t.Parallel()
	for _, kind := range []testdb.Kind{testdb.SQLite, testdb.Postgres} {
		t.Run(string(kind), func(t *testing.T) {
			// A deferred constraint fails a commit whose statements all succeeded.
			db := testdb.New(t, kind).Open(t)
			db.SetMaxOpenConns(map[testdb.Kind]int{testdb.SQLite: 1, testdb.Postgres: 2}[kind]) // With more, Firn opens a SQLite file itself.
			testdb.Exec(t, db, "CREATE TABLE allowed (n BIGINT PRIMARY KEY)", "INSERT INTO allowed VALUES (0)",
				strings.Replace(must(segment.Schema(string(kind)))(t)[0], "last_granted BIGINT",
					"guarded BIGINT GENERATED ALWAYS AS (CASE WHEN name = 'orders' THEN last_granted END) STORED"+
						" REFERENCES allowed DEFERRABLE INITIALLY DEFERRED, last_granted BIGINT", 1))
			for range 20 {
				wantErr(t, errOf(segment.Open(t.Context(), db, "orders", segment.WithStep(10))), nil, "commit")
			}
			testdb.Exec(t, db, "INSERT INTO allowed VALUES (10)")
			if id := next(t, openSQL(t, db, "orders", segment.WithStep(10))); id != 1 {
				t.Errorf("got %d", id)
			}
		})
	}
}

func TestUnusualSessionsLoseNoRange(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			d := testdb.New(t, kind)
			if kind.IsMySQL() {
				d = d.With("autocommit", "0").With("completion_type", "'CHAIN'").With("clientFoundRows", "true")
			} else {
				d = d.With("default_transaction_isolation", "serializable").With("default_query_exec_mode", "simple_protocol")
			}
			testRacingGenerators(t, newSQLStore(t, d))
			if c := must(newSQLStore(t, d).Get(t.Context(), "race"))(t); c.Last < 128_000 {
				t.Errorf("another pool sees %+v", c)
			}
		})
	}
}

func TestNarrowColumnOverflowsWithAnError(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			d := testdb.New(t, kind)
			if kind.IsMySQL() {
				d = d.With("sql_mode", "''") // cuts a value down to fit
			}
			db := d.Open(t)
			testdb.Exec(t, db, strings.Replace(must(segment.Schema(string(kind)))(t)[0], "last_granted BIGINT", "last_granted INTEGER", 1))
			openSQL(t, db, "orders", segment.WithStart(math.MaxInt32-12), segment.WithStep(10))
			wantErr(t, errOf(segment.Open(t.Context(), db, "orders", segment.WithStep(2000))), nil)
			if g, err := segment.Open(t.Context(), db, "orders", segment.WithStep(2)); err != nil || next(t, g) != math.MaxInt32-2 {
				t.Errorf("the failed write was kept: %v", err)
			} else {
				g.Close()
			}
		})
	}
}

func TestInMemoryDatabaseKeepsItsCountersAndItsConnection(t *testing.T) {
	db := openMemory()
	defer db.Close()
	g := openSQL(t, db, "orders", segment.WithStep(10))
	tx := must(db.Begin())(t)
	must(tx.Exec("CREATE TABLE orders (id BIGINT)"))(t)
	ids := fill(t, g, 100_000)
	must(0, tx.Commit())(t)
	testdb.Exec(t, db, "INSERT INTO orders VALUES (1)")
	wantIncreasing(t, append(ids, next(t, openSQL(t, db, "orders"))))

	if id := next(t, open(t, newMemoryStore(t), "orders")); id != 1 {
		t.Errorf("another database began at %d", id)
	}
}

func TestTransactionThatBlocksTheFetchFailsWithAdvice(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		kind  testdb.Kind
		conns int
		cause string
	}{
		"write lock":      {testdb.SQLite, 0, "SQLite is locked"},
		"only connection": {testdb.Postgres, 1, "all 1 of the pool's connections"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testdb.New(t, c.kind).Open(t)
			db.SetMaxOpenConns(c.conns)
			g := openSQL(t, db, "orders")
			tx := must(db.Begin())(t)
			must(tx.Exec("CREATE TABLE orders (id BIGINT)"))(t)
			ids, err := drain(t, g)
			if wantErr(t, err, segment.ErrUnavailable, c.cause, "Fill", "WithStep"); len(ids) < 1000 {
				t.Errorf("only %d IDs were buffered", len(ids))
			}
			must(0, tx.Rollback())(t)
			eventually(t, "it recovers", func() bool { return g.Status().Reserve > 0 })
			wantIncreasing(t, append(ids, next(t, g)))
		})
	}
}

func TestPrefetchOnSQLiteDoesNotFailATransactionThatHasRead(t *testing.T) {
	for _, journal := range []string{"DELETE", "WAL"} {
		db := testdb.New(t, testdb.SQLite).With("_journal_mode", journal).With("_busy_timeout", "4321").Open(t)
		g := openSQL(t, db, "orders")
		testdb.Exec(t, db, "CREATE TABLE orders (id BIGINT)")

		tx := must(db.Begin())(t)
		must(0, tx.QueryRow("SELECT COUNT(*) FROM orders").Scan(new(int)))(t)
		fill(t, g, 2000)
		time.Sleep(20 * time.Millisecond) // A prefetch would be under way.
		must(tx.Exec("INSERT INTO orders VALUES (1)"))(t)
		must(0, tx.Commit())(t)
		if next(t, g); g.Status().Reserve != 17_999 {
			t.Errorf("a call outside the transaction left %d IDs", g.Status().Reserve)
		}

		for range db.Stats().OpenConnections {
			conn := must(db.Conn(t.Context()))(t)
			defer conn.Close()
			var timeout int
			if err := conn.QueryRowContext(t.Context(), "PRAGMA busy_timeout").Scan(&timeout); timeout != 4321 {
				t.Errorf("a connection was left with timeout %d, %v", timeout, err)
			}
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	ctx, db, store := t.Context(), openMemory(), newMemoryStore(t)
	defer db.Close()
	with := func(opts ...segment.Option) error { return errOf(segment.Open(ctx, db, "orders", opts...)) }
	for words, err := range map[string]error{
		"Option is nil":          with(nil),
		"step 0":                 with(segment.WithStep(0)),
		"step 92233":             with(segment.WithStep(math.MaxInt64)),
		"start 0":                with(segment.WithStart(0)),
		"stride 0":               with(segment.WithRemainder(0, 0)),
		"remainder 2 is not":     with(segment.WithRemainder(2, 2)),
		"-1 random bits":         with(segment.WithRandomBits(-1)),
		"49 random bits":         with(segment.WithRandomBits(49)),
		"logger is nil":          with(segment.WithLogger(nil)),
		"table name":             with(segment.WithTable("a; DROP TABLE b")),
		"dialect":                with(segment.WithDialect("oracle")),
		"both Leaf's and":        with(segment.WithLeafTable(), segment.WithTinyIDTable()),
		"is empty":               errOf(segment.Open(ctx, db, " \n")),
		"not printable":          errOf(segment.Open(ctx, db, "\ufefforders")),
		"the limit is 128":       errOf(segment.Open(ctx, db, strings.Repeat("n", 129))),
		"*sql.DB is nil":         errOf(segment.Open(ctx, nil, "orders")),
		"store is nil":           errOf(segment.OpenStore(ctx, nil, "orders")),
		"the store is nil":       errOf(segment.OpenStore(ctx, (*struct{ segment.Store })(nil), "orders")),
		"belongs to Open":        errOf(segment.OpenStore(ctx, store, "orders", segment.WithTable("t"))),
		"only the options about": errOf(segment.NewSQLStore(db, segment.WithRandomBits(8))),
		"no masters":             errOf(segment.OpenMasters(ctx, nil, 2, "orders")),
		"remainder 1 is not":     errOf(segment.OpenMasters(ctx, mastersOf(store, store), 1, "orders")),
		"not from WithRemainder": errOf(segment.OpenMasters(ctx, mastersOf(store), 2, "orders", segment.WithRemainder(0, 2))),
		"must already exist":     errOf(segment.Schema("mysql", segment.WithLeafTable())),
	} {
		t.Run(words, func(t *testing.T) { wantErr(t, err, nil, "segment: ", words) })
	}
}

func TestNegativeCounterIsNoFreshStart(t *testing.T) {
	db := testdb.New(t, testdb.SQLite).Open(t)
	openSQL(t, db, "orders").Close()
	testdb.Exec(t, db, "UPDATE firn_segments SET last_granted = -5000")
	wantErr(t, errOf(segment.Open(t.Context(), db, "orders")), segment.ErrMismatch, "damaged", "-5000")
}

func TestFetchLeavesTheSessionsLastInsertIDAlone(t *testing.T) {
	for _, kind := range []testdb.Kind{testdb.MySQL, testdb.MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			db := testdb.New(t, kind).Open(t)
			db.SetMaxOpenConns(1)
			g := openSQL(t, db, "orders", segment.WithoutCache(), segment.WithStart(777))
			testdb.Exec(t, db, "CREATE TABLE t (id BIGINT PRIMARY KEY AUTO_INCREMENT)", "INSERT INTO t VALUES ()")
			next(t, g)
			var id int
			if err := db.QueryRow("SELECT LAST_INSERT_ID()").Scan(&id); err != nil || id != 1 {
				t.Errorf("the user's row seems to have the key %d (%v)", id, err)
			}
		})
	}
}

// MyISAM has no locks to keep another writer from coming between two statements.
func TestMyISAMTableRepeatsNoID(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.MySQL).Open(t)
	testdb.Exec(t, db, strings.Replace(must(segment.Schema("mysql"))(t)[0], "InnoDB", "MyISAM", 1))
	var issued sync.Map
	var taking sync.WaitGroup
	for range 4 {
		g := openSQL(t, db, "orders", segment.WithoutCache())
		spawn(&taking, func() {
			for range 25 {
				if id, err := g.Next(t.Context()); err == nil {
					if _, again := issued.LoadOrStore(id, true); again {
						t.Errorf("%d was issued twice", id)
					}
				}
			}
		})
	}
	taking.Wait()
	next(t, openSQL(t, db, "orders"))
}

func TestOpenDailyTakesTheDateInItsZone(t *testing.T) {
	db := testdb.New(t, testdb.SQLite).Open(t)
	for _, hours := range []int{-12, 14} {
		zone := time.FixedZone("", hours*3600)
		before := time.Now().In(zone).Format("20060102")
		id := next(t, opened(segment.OpenDaily(t.Context(), db, fmt.Sprint(hours), zone, 3))(t)).String()
		if id != before+"001" && id != time.Now().In(zone).Format("20060102")+"001" {
			t.Errorf("got %s at UTC%+d", id, hours)
		}
	}
}
