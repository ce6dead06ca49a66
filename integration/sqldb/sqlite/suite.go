// Package sqlite checks that Firn leaves an application on a SQLite file alone. It
// is a suite, because drivers that register one name cannot be in one test program.
package sqlite

import (
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// Main runs a package's tests, or one of their child processes. Call it from TestMain.
func Main(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	if driver := os.Getenv(childDriver); driver != "" {
		child(driver, os.Args[1])
	}
	m.Run()
}

// Run runs the suite on a driver.
func Run(t *testing.T, driver string) {
	checks := map[string]func(*testing.T, *sql.DB){
		"a long transaction gets current IDs": longTransaction,
		"the pool keeps its limit":            limitStays,
		"Open leaves no connection behind":    openBesideRows,
	}
	for name, step := range programs {
		checks["one goroutine never meets a lock in "+name] = func(t *testing.T, db *sql.DB) { runProgram(t, db, step) }
	}
	for _, journal := range []string{"DELETE", "WAL"} {
		for name, run := range checks {
			t.Run(journal+"/"+name, func(t *testing.T) {
				t.Parallel()
				db, _ := Open(t, driver, journal)
				run(t, db)
				wantPragmas(t, db)
			})
		}
		t.Run(journal+"/processes repeat no ID", func(t *testing.T) {
			t.Parallel()
			processes(t, driver, journal)
		})
	}
	t.Run("only the lease file frees a killed process's worker", func(t *testing.T) {
		t.Parallel()
		takeOver(t, driver)
	})
}

// Open returns a pool on a new file, which has the table t. Its one connection checks
// foreign keys, and fails at once if it meets a lock.
func Open(t *testing.T, driver, journal string) (db *sql.DB, file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "my app é%41.db")
	db, err := sql.Open(driver, file)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Exec("PRAGMA journal_mode = " + journal + "; PRAGMA foreign_keys = ON; PRAGMA busy_timeout = 0; PRAGMA synchronous = OFF;" +
		"CREATE TABLE t (id BIGINT PRIMARY KEY, parent BIGINT REFERENCES t)")
	check(t, err)
	return db, file
}

// wantPragmas checks that the application still has the connection that Open set up.
func wantPragmas(t *testing.T, db *sql.DB) {
	t.Helper()
	if _, err := db.Exec("INSERT INTO t VALUES (-1, -2)"); err == nil {
		t.Error("an orphan row was accepted")
	}
	var timeout, sync int
	check(t, errors.Join(db.QueryRow("PRAGMA busy_timeout").Scan(&timeout), db.QueryRow("PRAGMA synchronous").Scan(&sync)))
	if n := db.Stats().OpenConnections; n != 1 || timeout != 0 || sync != 0 {
		t.Errorf("the pool has %d connections, with busy_timeout %d and synchronous %d", n, timeout, sync)
	}
}

// A program is one step of an application, which stores a row with the ID.
type program func(*sql.DB, sqltype.ID) error

const insert = "INSERT INTO t (id) VALUES (?)"

var programs = map[string]program{
	"statements": func(db *sql.DB, id sqltype.ID) error {
		_, err := db.Exec(insert, id)
		return errors.Join(err, read(db))
	},
	"transactions that read and then write": transaction(0),
	"slow transactions":                     transaction(100 * time.Millisecond),
}

func transaction(pause time.Duration) program {
	return func(db *sql.DB, id sqltype.ID) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		err = read(tx)
		time.Sleep(pause)
		_, written := tx.Exec(insert, id)
		return errors.Join(err, written, tx.Commit())
	}
}

func read(db interface{ QueryRow(string, ...any) *sql.Row }) error {
	return db.QueryRow("SELECT MAX(id) FROM t").Scan(new(any))
}

const lease = 2 * time.Second

func openLeased(t *testing.T, db *sql.DB, opts ...assigner.Option) *assigner.Generator {
	t.Helper()
	g, err := assigner.Open(t.Context(), db, append(opts, assigner.WithLease(lease))...)
	check(t, err)
	t.Cleanup(func() { check(t, g.Close()) })
	return g
}

// outlast calls step with new IDs until one is later than the first lease allows.
func outlast(t *testing.T, g *assigner.Generator, step func(sqltype.ID)) {
	t.Helper()
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
		id, err := g.Next(t.Context())
		check(t, err)
		if step(id); twitter.Decode(id).Time.Sub(start) > 3*lease/2 {
			return
		}
	}
	t.Fatalf("the lease was not renewed: %+v", g.Status())
}

// runProgram runs step while a lease is renewed and counters are refilled.
func runProgram(t *testing.T, db *sql.DB, step program) {
	var counters []*segment.Generator
	for i := range int64(4) { // Steps grow with use, so several counters keep the refills coming.
		counter, err := segment.Open(t.Context(), db, string(rune('a'+i)), segment.WithStep(2), segment.WithRemainder(i, 4))
		check(t, err)
		defer counter.Close()
		counters = append(counters, counter)
	}
	outlast(t, openLeased(t, db), func(id sqltype.ID) {
		check(t, step(db, id))
		for _, counter := range counters {
			id, err := counter.Next(t.Context())
			check(t, errors.Join(err, step(db, id)))
		}
	})
}

func longTransaction(t *testing.T, db *sql.DB) {
	g := openLeased(t, db)
	conn, err := db.Conn(t.Context())
	check(t, err)
	defer conn.Close()
	exec := func(query string, args ...any) {
		_, err := conn.ExecContext(t.Context(), query, args...)
		check(t, err)
	}
	exec("BEGIN EXCLUSIVE")
	outlast(t, g, func(id sqltype.ID) { exec(insert, id) })
	exec("COMMIT")
}

func limitStays(t *testing.T, db *sql.DB) {
	g := openLeased(t, db)
	rows, err := db.Query("SELECT name FROM sqlite_master")
	check(t, err)
	defer rows.Close()
	for _, limit := range []int{0, 1} {
		db.SetMaxOpenConns(limit)
		outlast(t, g, func(sqltype.ID) {
			if s := db.Stats(); s.MaxOpenConnections != limit || s.OpenConnections != 1 || s.WaitCount != 0 {
				t.Fatalf("with the limit %d, the pool is %+v", limit, s)
			}
		})
	}
	check(t, rows.Err())
}

func openBesideRows(t *testing.T, db *sql.DB) {
	kept, err := db.Conn(t.Context())
	check(t, err)
	defer kept.Close()
	openLeased(t, db)
	counter, err := segment.Open(t.Context(), db, "orders", segment.WithStep(10))
	check(t, err)
	for range 200 { // The application is never idle, so these come from writes in the background.
		_, err := counter.Next(t.Context())
		check(t, err)
	}
	check(t, counter.Close())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
