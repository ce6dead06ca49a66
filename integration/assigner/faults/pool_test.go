//go:build linux

package faults

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

func TestFailedCommitsLeaveAPoolOfTwoUsable(t *testing.T) {
	eachKind(t, testdb.Kinds, func(t *testing.T, d testdb.Database) {
		// The commit never reaches the server, so its transaction is still open there.
		var toFail atomic.Int64
		db := wrapper{before: func(statement string) error {
			if strings.HasPrefix(statement, "COMMIT") && toFail.Add(-1) >= 0 {
				return errors.New("the commit is refused")
			}
			return nil
		}}.pool(t, addressOf(d))
		db.SetMaxOpenConns(2)
		testdb.Exec(t, db, createParents)
		g := open(t, db)

		toFail.Store(20)
		await(t, "twenty commits to fail, and a recovery", func() bool {
			next(t, g)
			return toFail.Load() < 0 && g.Status().Err == nil
		})
		check(t, g.Close())
		checkAutocommits(t, db, d, 2)
	})
}

// checkAutocommits writes a row on each of db's n connections, and requires that
// another pool sees them all.
func checkAutocommits(t *testing.T, db *sql.DB, d testdb.Database, n int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), deadline)
	defer cancel()
	for i := range n {
		conn, err := db.Conn(ctx)
		check(t, err)
		defer conn.Close()
		_, err = conn.ExecContext(ctx, fmt.Sprintf("INSERT INTO parents (id, name) VALUES (%d, '')", i))
		check(t, err)
	}
	var seen int
	if check(t, d.Open(t).QueryRow("SELECT COUNT(*) FROM parents").Scan(&seen)); seen != n {
		t.Errorf("%d of the user's %d rows were committed", seen, n)
	}
}

func TestATroubledRollbackLeavesNoTransactionOpen(t *testing.T) {
	t.Parallel()
	troubles := map[string]struct {
		pause time.Duration
		err   error
	}{
		"the process pauses": {pause: time.Second},
		// SQLite does so in a shared cache, while another connection creates a table.
		"it is refused": {err: errors.New("database schema is locked: main")},
	}
	for name, trouble := range troubles {
		t.Run(name, func(t *testing.T) {
			eachKind(t, testdb.Kinds, func(t *testing.T, d testdb.Database) {
				var failing atomic.Bool
				db := wrapper{before: func(statement string) error {
					switch {
					case strings.HasPrefix(statement, "COMMIT") && failing.Load():
						return errors.New("the commit is refused")
					case strings.HasPrefix(statement, "ROLLBACK") && failing.Swap(false):
						time.Sleep(trouble.pause)
						return trouble.err
					}
					return nil
				}}.pool(t, addressOf(d))
				db.SetMaxOpenConns(1)
				testdb.Exec(t, db, createParents)
				g := open(t, db, assigner.WithLease(time.Hour))
				failing.Store(true)
				if g.Close() == nil {
					t.Error("Close did not report the failed commit")
				}
				checkAutocommits(t, db, d, 1)
			})
		})
	}
}

// PostgreSQL is told to end a transaction that stays idle.
func TestAProcessFrozenBeforeItsCommitDoesNotKeepTheWorker(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	var freezing atomic.Bool
	frozen := make(chan struct{})
	db := wrapper{before: func(statement string) error {
		if statement == "COMMIT" && freezing.Swap(false) {
			close(frozen)
			<-t.Context().Done()
		}
		return nil
	}}.pool(t, addressOf(d))
	db.SetMaxOpenConns(1)
	first := open(t, db, assigner.WithWorkers(0, 0))
	before := next(t, first)
	freezing.Store(true)
	<-frozen
	if after := next(t, open(t, d.Open(t), assigner.WithWorkers(0, 0))); after <= before {
		t.Errorf("the successor issued %d, after %d", after, before)
	}
}

// MySQL has no such timeout, so there the frozen process keeps its row locked.
func TestOpenPassesOverALockedWorker(t *testing.T) {
	eachKind(t, testdb.Servers, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		for worker := range 2 {
			check(t, open(t, db, assigner.WithWorkers(worker, worker)).Close())
		}
		// Open prefers worker 0, which is released, to one that has expired.
		testdb.Exec(t, db, "UPDATE firn_workers SET owner = 'gone' WHERE worker = 1")
		frozen, err := db.Begin()
		check(t, err)
		defer func() { check(t, frozen.Rollback()) }()
		_, err = frozen.Exec("UPDATE firn_workers SET owner = 'frozen' WHERE namespace = 'default' AND worker = 0")
		check(t, err)

		if worker := open(t, db, assigner.WithWorkers(0, 1)).Status().Worker; worker != 1 {
			t.Errorf("Open got worker %d", worker)
		}
	})
}

// lib/pq finds that an idle connection is dead only by using it.
func TestDeadIdleConnectionsDoNotFailAWrite(t *testing.T) {
	t.Parallel()
	const idle = 10
	d := testdb.New(t, testdb.Postgres)
	db := setting{client: "postgres"}.pool(t, d)
	db.SetMaxIdleConns(idle)
	g := open(t, db, assigner.WithLease(time.Hour))
	giveBack(take(db, idle))
	testdb.Exec(t, d.Open(t), "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"+
		" WHERE datname = current_database() AND pid <> pg_backend_pid()")
	check(t, g.Close())
}

func TestChainedTransactionsDoNotSwallowTheUsersWrites(t *testing.T) {
	eachKind(t, []testdb.Kind{testdb.MySQL, testdb.MariaDB}, func(t *testing.T, d testdb.Database) {
		db := d.With("completion_type", "'CHAIN'").Open(t)
		db.SetMaxOpenConns(1)
		testdb.Exec(t, db, createParents)
		check(t, open(t, db).Close())
		checkAutocommits(t, db, d, 1)
	})
}

// Vitess and OceanBase parse no other form.
func TestMySQLGetsAPlainCommitByDefault(t *testing.T) {
	t.Parallel()
	var commits atomic.Int64
	db := wrapper{before: func(statement string) error {
		if statement == "COMMIT" {
			commits.Add(1)
		} else if strings.Contains(statement, "CHAIN") {
			t.Errorf("Firn sent %q", statement)
		}
		return nil
	}}.pool(t, addressOf(testdb.New(t, testdb.MySQL)))
	if check(t, open(t, db).Close()); commits.Load() == 0 {
		t.Error("Firn sent no COMMIT")
	}
}
