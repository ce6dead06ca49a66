// Package sqlitetest checks that a program with one goroutine never meets Firn's lock
// on a SQLite file. It is a suite, because two of the drivers register one name and
// cannot be in one test program.
package sqlitetest

import (
	"database/sql"
	"errors"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// A program is one step of an application, which stores a row with the ID.
type program func(*sql.DB, sqltype.ID) error

const (
	insert     = "INSERT INTO t VALUES (?)"
	wasRenewed = "SELECT renewed_ms > claimed_ms FROM firn_workers WHERE owner <> '' AND namespace = 'default'"
)

var programs = map[string]program{
	"statements": func(db *sql.DB, id sqltype.ID) error {
		_, err := db.Exec(insert, id)
		return errors.Join(err, read(db))
	},
	"transactions that read and then write": transaction(func(*sql.DB) error { return nil }),
	"slow transactions": transaction(func(*sql.DB) error {
		time.Sleep(300 * time.Millisecond)
		return nil
	}),
	"transactions with queries outside them": transaction(func(db *sql.DB) (err error) {
		for range 10 { // Each uses up one of Firn's tries, and a starved process can miss several commits.
			err = errors.Join(err, read(db))
		}
		return err
	}),
}

func transaction(between func(*sql.DB) error) program {
	return func(db *sql.DB, id sqltype.ID) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		err = errors.Join(read(tx), between(db))
		_, written := tx.Exec(insert, id)
		return errors.Join(err, written, tx.Commit())
	}
}

func read(db interface{ QueryRow(string, ...any) *sql.Row }) error {
	return db.QueryRow("SELECT MAX(id) FROM t").Scan(new(any))
}

// Open returns a pool with the driver's defaults on a new file, which has the table t.
func Open(t *testing.T, driver, journal string) (db *sql.DB, file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), "app.db")
	db, err := sql.Open(driver, file)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	_, err = db.Exec("PRAGMA journal_mode = " + journal + "; CREATE TABLE t (id BIGINT PRIMARY KEY)")
	check(t, err)
	return db, file
}

// Run runs each program without a pause, while leases are renewed and counters refilled.
func Run(t *testing.T, driver string) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for _, journal := range []string{"DELETE", "WAL"} {
		for name, step := range programs {
			t.Run(journal+" "+name, func(t *testing.T) {
				t.Parallel()
				db, _ := Open(t, driver, journal)
				run(t, db, step)
			})
		}
	}
}

func run(t *testing.T, db *sql.DB, step program) {
	ctx := t.Context()
	leased, err := assigner.Open(ctx, db, assigner.WithLease(6*time.Second))
	check(t, err)
	defer leased.Close()
	// Steps grow with use, so many counters keep the refills coming.
	sources := []sqltype.Source{leased}
	for i := range int64(8) {
		counter, err := segment.Open(ctx, db, string(rune('a'+i)), segment.WithStep(10), segment.WithRemainder(i, 8))
		check(t, err)
		defer counter.Close()
		sources = append(sources, counter)
	}

	for i, start, renewed := 0, time.Now(), false; !renewed; i++ {
		id, err := sources[i%len(sources)].Next(ctx)
		check(t, err)
		check(t, step(db, id))
		check(t, db.QueryRow(wasRenewed).Scan(&renewed))
		if time.Since(start) > time.Minute {
			t.Fatalf("the lease was not renewed: %+v", leased.Status())
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
