package sqlite

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mattn/go-sqlite3"
	_ "modernc.org/sqlite" // registers "sqlite"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/integration/internal/testenv"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { Main(m) }

func TestFirnLeavesTheApplicationAlone(t *testing.T) {
	t.Parallel()
	for name, driver := range map[string]string{"mattn": "sqlite3", "modernc": "sqlite"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			Run(t, driver)
		})
	}
}

func TestTheFirstReleaseSharesTheFile(t *testing.T) {
	t.Parallel()
	released := testenv.First.Build(t, "testdata/released")
	f, _ := newFleet(t, "sqlite", "WAL", 2)
	steady := f.start(os.Args[0])
	f.start(released).kill()
	f.start(os.Args[0])
	steady.work(20)
}

// An import outlasts the reserve, which is small in this layout.
func TestAnImportInOneTransactionEnds(t *testing.T) {
	t.Parallel()
	db, _ := Open(t, "sqlite3", "DELETE")
	layout := snowflake.JavaScriptSafe()
	g := openLeased(t, db, assigner.WithLayout(layout))
	tx, err := db.Begin()
	check(t, err)
	ids := make([]sqltype.ID, 1<<layout.SequenceBits)
	for range 3 * lease / layout.Tick {
		check(t, g.Fill(t.Context(), ids))
		_, err := tx.Exec(insert, ids[0])
		check(t, err)
	}
	check(t, tx.Commit())
}

func TestTheLeaseFileProtectsAWorkerWhoseRowIsGone(t *testing.T) {
	t.Parallel()
	for _, loss := range []string{"DELETE FROM firn_workers; DELETE FROM firn_workers_layout", "DROP TABLE firn_workers"} {
		db, _ := Open(t, "sqlite3", "WAL")
		only := assigner.WithWorkers(0, 1)
		running := openLeased(t, db, only)
		for range 10 {
			testdb.Exec(t, db, loss)
			g, err := assigner.Open(t.Context(), db, only)
			check(t, err)
			if g.Status().Worker == running.Status().Worker {
				t.Fatalf("after %s, two generators have one worker", loss)
			}
			check(t, g.Close())
		}
	}
}

func TestALeaseFileThatCannotBeUsedIsDoneWithout(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(string) error{
		"a folder": func(path string) error { return os.Mkdir(path, 0o755) },
		"garbage": func(path string) error {
			return os.WriteFile(path, []byte("this is no database, but long enough for one"), 0o644)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db, file := Open(t, "sqlite3", "DELETE")
			check(t, spoil(file+"-firn"))
			longTransaction(t, db)
		})
	}
}

func TestALeaseFileOutlivesItsDatabase(t *testing.T) {
	file := filepath.Join(t.TempDir(), "app.db")
	for _, layout := range []snowflake.Layout{twitter, snowflake.JavaScriptSafe()} { // The second has far fewer ticks.
		db := must(sql.Open("sqlite3", file))
		g, err := assigner.Open(t.Context(), db, assigner.WithLayout(layout), assigner.WithWorkers(0, 0), assigner.WithLease(lease))
		check(t, err)
		_, err = g.Next(t.Context())
		check(t, errors.Join(err, g.Close(), db.Close(), os.Remove(file)))
	}
}

// Only the pool's connections reach these.
func TestLockedAndAttachedFilesWork(t *testing.T) {
	t.Parallel()
	for table, setUp := range map[string]string{
		"firn":     "PRAGMA locking_mode = EXCLUSIVE; INSERT INTO t (id) VALUES (1)",
		"aux.firn": "ATTACH '" + filepath.Join(t.TempDir(), "aux.db") + "' AS aux",
	} {
		db, _ := Open(t, "sqlite3", "DELETE")
		testdb.Exec(t, db, setUp)
		openLeased(t, db, assigner.WithTable(table))
		counter, err := segment.Open(t.Context(), db, "orders", segment.WithTable(table+"_segments"))
		check(t, err)
		check(t, counter.Close())
	}
}

// A connection with the default VFS would see no lock, and take the live journal for a crash's.
func TestAFileThatIsLockedInAnotherWayIsNotCorrupted(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite).With("vfs", "unix-dotfile").With("_cache_size", "5").With("_busy_timeout", "100").Open(t)
	testdb.Exec(t, db, "CREATE TABLE t (id BIGINT PRIMARY KEY)")
	counter := must(segment.Open(t.Context(), db, "orders"))
	defer counter.Close()
	tx := must(db.Begin())
	for range 7000 {
		_, err := tx.Exec(insert, must(counter.Next(t.Context())))
		check(t, err)
	}
	time.Sleep(500 * time.Millisecond) // A refill is under way.
	check(t, tx.Commit())
	testdb.Await(t, "a refill", func() bool { return counter.Status().Reserve > 3000 })
	var result string
	if check(t, db.QueryRow("PRAGMA integrity_check").Scan(&result)); result != "ok" {
		t.Error(result)
	}
}

func TestATransactionThatAStatementBeganIsLeftAlone(t *testing.T) {
	t.Parallel()
	db, _ := Open(t, "sqlite3", "DELETE")
	db.SetMaxOpenConns(1)
	counter := must(segment.Open(t.Context(), db, "orders", segment.WithStep(100)))
	testdb.Exec(t, db, "BEGIN")
	for range 90 {
		_, err := db.Exec(insert, must(counter.Next(t.Context())))
		check(t, err)
	}
	check(t, counter.Close())
	testdb.Exec(t, db, "COMMIT")
	var rows int
	if check(t, db.QueryRow("SELECT COUNT(*) FROM t").Scan(&rows)); rows != 90 {
		t.Errorf("%d rows were stored", rows)
	}
	wantPragmas(t, db)
}

func TestTheLeaseFileHasTheDatabasesPermissions(t *testing.T) {
	db, file := Open(t, "sqlite3", "DELETE")
	check(t, os.Chmod(file, 0o660))
	if openLeased(t, db); must(os.Stat(file+"-firn")).Mode() != 0o660 {
		t.Errorf("the lease file has the mode %v", must(os.Stat(file+"-firn")).Mode())
	}
}

func TestAnUncachedCounterWritesBesideOpenRows(t *testing.T) {
	pool, _ := Open(t, "sqlite", "WAL")
	counter, err := segment.Open(t.Context(), pool, "orders", segment.WithoutCache())
	check(t, err)
	defer counter.Close()
	rows, err := pool.Query("SELECT name FROM sqlite_master")
	check(t, err)
	defer rows.Close()
	rows.Next()
	for range 20 {
		id, err := counter.Next(t.Context())
		check(t, errors.Join(err, programs["statements"](pool, id), rows.Err()))
	}
}

// A refill that waited for an empty buffer could meet the caller's own transaction.
func TestACounterIsRefilledInTimeBesideAKeptConnection(t *testing.T) {
	t.Parallel()
	const step = 100
	pool, _ := Open(t, "sqlite3", "WAL")
	counter, err := segment.Open(t.Context(), pool, "orders", segment.WithStep(step))
	check(t, err)
	defer counter.Close()
	defer must(pool.Conn(t.Context())).Close()
	check(t, counter.Fill(t.Context(), make([]sqltype.ID, step*6/10)))
	testdb.Await(t, "a refill", func() bool { return counter.Status().Reserve > step })
}

// Firn's COMMIT waits for the open rows, and keeps new readers out meanwhile.
func TestALongReportReadsOnWhileFirnTriesToWrite(t *testing.T) {
	t.Parallel()
	pool := testdb.New(t, testdb.SQLite).With("_busy_timeout", "2000").Open(t)
	testdb.Exec(t, pool, "CREATE TABLE t (id BIGINT)")
	counter, err := segment.Open(t.Context(), pool, "orders")
	check(t, err)
	defer counter.Close()
	rows, err := pool.Query("SELECT name FROM sqlite_master")
	check(t, err)
	defer rows.Close()
	rows.Next()
	check(t, counter.Fill(t.Context(), make([]sqltype.ID, counter.Status().Reserve)))
	for start := time.Now(); time.Since(start) < 3*time.Second; time.Sleep(time.Millisecond) {
		check(t, read(pool))
	}
	check(t, errors.Join(rows.Err(), rows.Close()))
	testdb.Await(t, "a refill", func() bool { return counter.Status().Reserve > 0 })
}

func init() {
	sql.Register("no settings", &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		conn.RegisterAuthorizer(func(action int, _, value, _ string) int {
			if action == sqlite3.SQLITE_PRAGMA && value != "" {
				return sqlite3.SQLITE_DENY
			}
			return sqlite3.SQLITE_OK
		})
		return nil
	}})
}

// libSQL's server refuses a PRAGMA that has a value.
func TestADatabaseThatRefusesSettingsWorks(t *testing.T) {
	pool := must(sql.Open("no settings", filepath.Join(t.TempDir(), "app.db")))
	defer pool.Close()
	leased, err := assigner.Open(t.Context(), pool)
	check(t, err)
	counter, err := segment.Open(t.Context(), pool, "orders")
	check(t, err)
	check(t, errors.Join(leased.Close(), counter.Close()))
}
