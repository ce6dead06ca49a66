// Package rawsql tests the keys for SQL that bypasses the ORM.
package rawsql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { testdb.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v; want an error with %q", err, want)
	}
}

func scalar[T any](t *testing.T, db *sql.DB, query string) (v T) {
	t.Helper()
	must(t, db.QueryRowContext(t.Context(), query).Scan(&v))
	return v
}

const ordersTable = "CREATE TABLE orders (id bigint NOT NULL DEFAULT firn_next_id())"

// short makes the function's first timestamps early by two seconds, not thirty.
var short = assigner.WithLease(time.Second)

func installed(t *testing.T, d testdb.Database, opts ...assigner.Option) *sql.DB {
	t.Helper()
	db := d.Open(t)
	must(t, assigner.InstallFunction(t.Context(), db, opts...))
	testdb.Exec(t, db, ordersTable)
	return db
}

// write inserts rows from several connections until stop is called.
func write(t *testing.T, db *sql.DB) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for _, rows := range []int{1, 1, 30, 1000} {
		writers.Go(func() {
			for ctx.Err() == nil {
				if _, err := db.Exec(fmt.Sprintf("INSERT INTO orders SELECT FROM generate_series(1, %d)", rows)); err != nil {
					time.Sleep(10 * time.Millisecond)
				}
			}
		})
	}
	return func() { cancel(); writers.Wait() }
}

// moreRows waits for the writers to add some.
func moreRows(t *testing.T, db *sql.DB) {
	t.Helper()
	before := -1
	testdb.Await(t, "rows are added", func() bool {
		var rows int
		if db.QueryRow("SELECT count(*) FROM orders").Scan(&rows) == nil && before < 0 {
			before = rows
		}
		return before >= 0 && rows > before+10_000
	})
}

func noDuplicates(t *testing.T, db *sql.DB) {
	t.Helper()
	if n := scalar[int](t, db, "SELECT count(*) - count(DISTINCT id) FROM orders"); n != 0 {
		t.Errorf("%d duplicates", n)
	}
	if n := scalar[int](t, db, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"); n != 0 {
		t.Errorf("%d advisory locks are still held", n)
	}
}

func TestTheFunctionIssuesIDsOfItsOwnWorker(t *testing.T) {
	for _, layout := range []snowflake.Layout{snowflake.Twitter(), snowflake.JavaScriptSafe(), snowflake.Sonyflake(), snowflake.Discord()} {
		t.Run(layout.String(), func(t *testing.T) {
			t.Parallel()
			opts := []assigner.Option{assigner.WithLayout(layout), assigner.WithNamespace(`it's $body$ 100%? \`), short}
			d := testdb.New(t, testdb.Postgres)
			holder, err := assigner.Open(t.Context(), d.Open(t), append(opts, assigner.WithWorkers(4, 4), assigner.WithLease(time.Minute))...)
			must(t, err)
			must(t, holder.Close())
			db := installed(t, d, append(opts, assigner.WithWorkers(4, 5))...)

			roster, err := assigner.Workers(t.Context(), db, opts...)
			must(t, err)
			if w := roster.Workers[1]; w.Worker != 5 || w.State != assigner.Permanent || w.Host != "firn_next_id()" {
				t.Errorf("the workers are %+v", roster.Workers)
			}
			_, err = assigner.Open(t.Context(), db, append(opts, assigner.WithWorkers(5, 5))...)
			if !errors.Is(err, assigner.ErrNoFreeWorker) {
				t.Errorf("leasing the function's worker: %v", err)
			}

			var ids []sqltype.ID
			for range 600 {
				ids = append(ids, scalar[sqltype.ID](t, db, "SELECT firn_next_id()"))
			}
			// A span of the longest lease could have been lost just before the install.
			first, last := layout.Decode(ids[0]), layout.Decode(ids[599])
			if !slices.IsSorted(ids) || len(slices.Compact(ids)) != 600 || first.Worker != 5 || last.Worker != 5 ||
				first.Time.Before(roster.Workers[1].Claimed.Add(time.Minute)) || time.Until(last.Time) > 63*time.Second {
				t.Errorf("the IDs run from %+v to %+v", first, last)
			}
		})
	}
}

func TestInstallingTwiceChangesNothing(t *testing.T) {
	t.Parallel()
	db := installed(t, testdb.New(t, testdb.Postgres))
	const state = `SELECT (SELECT xmin::text FROM pg_proc WHERE proname = 'firn_next_id') ||
		(SELECT string_agg(w::text, '') FROM firn_workers w) || 'firn_next_id_number'::regclass::oid`
	before := scalar[string](t, db, state)
	must(t, assigner.InstallFunction(t.Context(), db))
	statement, err := assigner.FunctionSQL()
	must(t, err)
	testdb.Exec(t, db, statement)
	if after := scalar[string](t, db, state); after != before {
		t.Errorf("it went from %s to %s", before, after)
	}

	wantError(t, assigner.InstallFunction(t.Context(), db, assigner.WithNamespace("other")), "another namespace")
	other := assigner.WithLayout(snowflake.JavaScriptSafe())
	if err := assigner.InstallFunction(t.Context(), db, other); !errors.Is(err, assigner.ErrLayoutMismatch) {
		t.Errorf("with another layout: %v", err)
	}
	statement, err = assigner.FunctionSQL(other)
	must(t, err)
	_, err = db.Exec(statement)
	wantError(t, err, "is pinned to")
	wantError(t, assigner.InstallFunction(t.Context(), testdb.New(t, testdb.SQLite).Open(t)), "needs PostgreSQL")
}

func TestAPartialCopyIssuesNothingUntilItIsInstalledAgain(t *testing.T) {
	const noPositions = "ALTER SEQUENCE firn_next_id_ceiling RESTART; ALTER SEQUENCE firn_next_id_number RESTART; ALTER SEQUENCE firn_next_id_server RESTART"
	for name, loss := range map[string]string{
		"the schema alone":    noPositions + "; DELETE FROM firn_workers",
		"logical replication": noPositions,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := installed(t, testdb.New(t, testdb.Postgres))
			testdb.Exec(t, db, "INSERT INTO orders DEFAULT VALUES", loss)
			_, err := db.Exec("INSERT INTO orders DEFAULT VALUES")
			wantError(t, err, "install it again")
			must(t, assigner.InstallFunction(t.Context(), db))
			testdb.Exec(t, db, "INSERT INTO orders DEFAULT VALUES")
			noDuplicates(t, db)
		})
	}
}

func TestOrdinaryAccountsInstallAndCallIt(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	admin, owner, writer := d.Open(t), d.Name()+"_owner", d.Name()+"_writer"
	testdb.Exec(t, admin, "CREATE USER "+owner+" PASSWORD 'a'", "CREATE USER "+writer+" PASSWORD 'b'", "GRANT CREATE ON SCHEMA public TO "+owner)
	t.Cleanup(func() { _, _ = admin.Exec(fmt.Sprintf("DROP OWNED BY %s, %s; DROP USER %[1]s, %[2]s", owner, writer)) })
	testdb.Exec(t, installed(t, d.As(owner, "a")), "GRANT SELECT, INSERT ON orders TO "+writer)
	lastvalIsTheKey(t, d.As(writer, "b"))
	_, err := d.As(writer, "b").Open(t).Exec("SELECT setval('firn_next_id_number', 1)")
	wantError(t, err, "permission denied")

	// An account that cannot read the sequences must not take them for unset.
	testdb.Exec(t, admin, "GRANT SELECT, INSERT, UPDATE ON firn_workers, firn_workers_layout TO "+writer)
	must(t, assigner.InstallFunction(t.Context(), d.As(writer, "b").Open(t)))
}

// With 64 IDs to a tick, the function is always opening the next ticks.
func tiny() assigner.Option {
	layout := snowflake.Twitter()
	layout.SequenceBits = 6
	return assigner.WithLayout(layout)
}

func TestNoDuplicateBehindPgBouncerOrAcrossCancelledStatements(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	admin := d.Open(t)
	db := installed(t, testdb.StartPgBouncer(t, d).With("default_query_exec_mode", "exec"), tiny(), short)
	stop := write(t, db)
	moreRows(t, admin)
	cancelled := 0
	for range 200 {
		cancelled += scalar[int](t, admin, `SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity
			WHERE datname = current_database() AND state = 'active' AND query LIKE 'INSERT%'`)
		time.Sleep(2 * time.Millisecond)
	}
	moreRows(t, admin)
	stop()
	if noDuplicates(t, admin); cancelled == 0 {
		t.Error("no statement was cancelled")
	}
}

func TestNoDuplicateWhateverTheClockDoesOrAcrossACrash(t *testing.T) {
	t.Parallel()
	clock := testdb.NewClock(t)
	server := testdb.Start(t, testdb.Postgres, testdb.Config{Env: clock.Env})
	db := installed(t, server.New(t), tiny(), short)
	stop := write(t, db)
	moreRows(t, db)
	clock.Shift(t, time.Minute)
	moreRows(t, db)
	if ahead := scalar[int](t, db, "SELECT (max(id) >> 16) + 1288834974657 FROM orders") - int(time.Now().UnixMilli()); ahead < 30_000 {
		t.Errorf("IDs are %d ms ahead, so they did not follow the clock", ahead)
	}
	stop() // A pg_sleep that is under way would last until the clock had caught up.
	clock.Shift(t, -time.Hour)
	stop = write(t, db)
	moreRows(t, db)
	for range 2 {
		server.Kill()
		server.Restart(t)
		moreRows(t, db)
	}
	stop()
	noDuplicates(t, db)
}

// A session's cached numbers can be above the ceiling, where the next move gives them out again.
func TestTheFunctionRefusesASequenceWithACache(t *testing.T) {
	t.Parallel()
	db := installed(t, testdb.New(t, testdb.Postgres), tiny(), short)
	const insert = "INSERT INTO orders SELECT FROM generate_series(1, 1000)"
	testdb.Exec(t, db, insert, "ALTER SEQUENCE firn_next_id_number CACHE 100")
	_, err := db.Exec(insert)
	wantError(t, err, "CACHE 1")
	testdb.Exec(t, db, "ALTER SEQUENCE firn_next_id_number CACHE 1", insert)
	noDuplicates(t, db)
}

func TestInstallingFailsWhereEverySequenceGetsACache(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.Postgres).Open(t)
	testdb.Exec(t, db, `CREATE FUNCTION cache() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
			EXECUTE (SELECT format('ALTER SEQUENCE %s CACHE 100', object_identity) FROM pg_event_trigger_ddl_commands());
		END $$`, "CREATE EVENT TRIGGER cache ON ddl_command_end WHEN TAG IN ('CREATE SEQUENCE') EXECUTE FUNCTION cache()")
	wantError(t, assigner.InstallFunction(t.Context(), db), "CACHE 1")
	if n := scalar[int](t, db, "SELECT count(*) FROM firn_workers WHERE host = 'firn_next_id()'"); n != 0 {
		t.Errorf("it kept %d workers", n)
	}
}

// lastvalIsTheKey checks what PHP's lastInsertId() returns, while another session inserts too.
func lastvalIsTheKey(t *testing.T, d testdb.Database) {
	t.Helper()
	session := d.Open(t)
	session.SetMaxOpenConns(1)
	key := scalar[int64](t, session, "WITH added AS (INSERT INTO orders DEFAULT VALUES RETURNING id) SELECT id FROM added")
	testdb.Exec(t, d.Open(t), "INSERT INTO orders DEFAULT VALUES")
	if last := scalar[int64](t, session, "SELECT lastval()"); last != key {
		t.Errorf("lastval() is %d after the key %d", last, key)
	}
}

func TestInstallingUpdatesAnEarlierFunctionAndKeepsItsWorker(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	admin, owner := d.Open(t), d.Name()+"_owner"
	testdb.Exec(t, admin, "CREATE USER "+owner+" PASSWORD 'a'", "GRANT CREATE ON SCHEMA public TO "+owner)
	t.Cleanup(func() { _, _ = admin.Exec(fmt.Sprintf("DROP OWNED BY %s; DROP USER %[1]s", owner)) })
	released, err := os.ReadFile("testdata/function1.sql")
	must(t, err)
	db := d.As(owner, "a").Open(t)
	testdb.Exec(t, db, string(released), ordersTable)
	_, before := issue(t, db)

	must(t, assigner.InstallFunction(t.Context(), admin))
	if after, _ := issue(t, db); after <= before || after>>12&1023 != before>>12&1023 {
		t.Errorf("it went from %d to %d", before, after)
	}
	testdb.Exec(t, db, string(released)) // which leaves the newer function alone
	lastvalIsTheKey(t, d.As(owner, "a"))
}

// In an old database the first generator starts a lease ahead, in case Firn's tables replaced dropped ones.
func TestAFirstGeneratorIsNotAheadOnceTheFunctionHasReachedTheClock(t *testing.T) {
	t.Parallel()
	clock := testdb.NewClock(t)
	d := testdb.Start(t, testdb.Postgres, testdb.Config{Env: clock.Env}).New(t)
	must(t, d.Open(t).Ping())
	clock.Shift(t, 2*time.Minute) // That session is now old.
	lease := assigner.WithLease(3 * time.Second)
	db := installed(t, d, lease)
	testdb.Exec(t, db, "SELECT pg_sleep(((firn_next_id() >> 22) + 1288834974657) / 1000.0 - date_part('epoch', clock_timestamp()))")

	ids, err := assigner.Open(t.Context(), db, lease)
	must(t, err)
	defer ids.Close()
	if early := ids.Status().Early; early != 0 {
		t.Errorf("the generator is %v ahead of the function", early)
	}
}
