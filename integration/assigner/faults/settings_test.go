//go:build linux

package faults

import (
	"database/sql"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

// A setting is a way in which a user's pool differs from the plainest one.
type setting struct {
	name   string
	client string   // the driver, if not the usual one
	params []string // DSN keys and values
	setup  string   // a statement that each connection runs first
}

var mysqlSettings = []setting{
	{name: "autocommit off", params: []string{"autocommit", "0"}},
	{name: "chained transactions", params: []string{"completion_type", "'CHAIN'"}},
	{name: "chained transactions without autocommit", params: []string{"completion_type", "'CHAIN'", "autocommit", "0"}},
	{name: "a commit that disconnects", params: []string{"completion_type", "'RELEASE'"}},
	{name: "found rows", params: []string{"clientFoundRows", "true"}},
	{name: "other time zones", params: []string{"time_zone", "'+12:45'", "loc", "America/Los_Angeles"}},
	{name: "serializable", setup: "SET SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE"},
	{name: "read committed", setup: "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED"},
	{name: "MyISAM by default", params: []string{"default_storage_engine", "MyISAM"}},
	{name: "ANSI mode and safe updates", params: []string{"sql_mode", "'ANSI,NO_BACKSLASH_ESCAPES'", "sql_safe_updates", "1"}},
	{name: "interpolated Latin-1", params: []string{"interpolateParams", "true", "charset", "latin1"}},
}

var settings = map[testdb.Kind][]setting{
	testdb.MySQL:   mysqlSettings,
	testdb.MariaDB: append([]setting{{name: "Oracle mode", params: []string{"sql_mode", "'ORACLE'"}}}, mysqlSettings...),
	testdb.Postgres: {
		{name: "serializable", params: []string{"default_transaction_isolation", "serializable"}},
		{name: "another time zone", params: []string{"timezone", "Pacific/Chatham"}},
		{name: "asynchronous commits", params: []string{"synchronous_commit", "off"}},
		{name: "no prepared statements", params: []string{"default_query_exec_mode", "exec"}},
		{name: "the simple protocol", params: []string{"default_query_exec_mode", "simple_protocol"}},
		{name: "libpq", client: "postgres"},
		{name: "libpq, serializable", client: "postgres", params: []string{"default_transaction_isolation", "serializable", "binary_parameters", "yes"}},
	},
	testdb.SQLite: {
		{name: "WAL", params: []string{"_journal_mode", "WAL"}},
		{name: "no busy timeout", params: []string{"_busy_timeout", "0"}},
		{name: "a shared cache", params: []string{"cache", "shared"}},
		{name: "another time zone", params: []string{"_loc", "Pacific/Chatham"}},
		{name: "pure Go", client: "sqlite"},
		{name: "pure Go with WAL", client: "sqlite", params: []string{"_pragma", "journal_mode(WAL)"}},
	},
}

func (s setting) pool(t *testing.T, d testdb.Database) *sql.DB {
	a := addressOf(d)
	for i := 0; i < len(s.params); i += 2 {
		a.Database = a.With(s.params[i], s.params[i+1])
	}
	if s.client != "" {
		a.Client = s.client
	}
	if s.setup != "" {
		return wrapper{setup: s.setup}.pool(t, a)
	}
	db := a.pool()
	t.Cleanup(func() { db.Close() })
	return db
}

func TestTheLeaseWorksUnderUsersSettings(t *testing.T) {
	eachKind(t, testdb.Kinds, func(t *testing.T, d testdb.Database) {
		t.Run("a wrapped driver", func(t *testing.T) { checkLease(t, wrapper{}.pool(t, addressOf(d)), d.Open(t)) })
		for _, s := range settings[d.Kind] {
			t.Run(s.name, func(t *testing.T) {
				// SQLite's journal mode belongs to the file, and on MySQL a new table beside old ones sets a fence.
				d := testdb.New(t, d.Kind)
				// Two SQLite libraries in one process do not see each other's locks.
				checkLease(t, s.pool(t, d), setting{client: s.client}.pool(t, d))
			})
		}
	})
}

// checkLease takes leases through db, starting from no tables, and watches through
// the plain pool, which sees only what has been committed.
func checkLease(t *testing.T, db, plain *sql.DB) {
	const racers = 8
	with := func(opts ...assigner.Option) []assigner.Option {
		return append(opts, assigner.WithNamespace("Zürich's"))
	}
	worker := func(n int) assigner.Worker {
		roster, err := assigner.Workers(t.Context(), plain, with()...)
		check(t, err)
		return roster.Workers[n]
	}

	generators := openTogether(t, db, racers, with(assigner.WithWorkers(0, racers-1), assigner.WithLease(time.Hour))...)
	for _, g := range generators {
		before := time.Now()
		parts := snowflake.Twitter().Decode(next(t, g))
		if w := worker(parts.Worker); w.State != assigner.Held || !parts.Time.Before(w.Until) || parts.Time.Sub(before).Abs() > deadline {
			t.Fatalf("at %v came the ID %+v, and the table has %+v", before, parts, w)
		}
		check(t, g.Close())
		if w := worker(parts.Worker); w.State != assigner.Released || !parts.Time.Before(w.Until) {
			t.Fatalf("after the ID %+v and Close, the table has %+v", parts, w)
		}
	}

	// One connection is enough, and a snapshot that it has seen hides nothing.
	db.SetMaxOpenConns(1)
	last := with(assigner.WithWorkers(racers, racers))
	other := open(t, plain, last...)
	_, err := assigner.Workers(t.Context(), db, last...)
	check(t, err)
	check(t, other.Close())
	g := open(t, db, last...)
	claimed := worker(racers)
	await(t, "a renewal", func() bool { return worker(racers).Until.After(claimed.Until) && g.Status().Err == nil })
	check(t, g.Close())
}

// openTogether opens n generators at once, and requires distinct workers.
func openTogether(t *testing.T, db *sql.DB, n int, opts ...assigner.Option) []*assigner.Generator {
	t.Helper()
	generators, errs := make([]*assigner.Generator, n), make([]error, n)
	var opening sync.WaitGroup
	for i := range n {
		opening.Go(func() { generators[i], errs[i] = tryOpen(t, db, opts...) })
	}
	opening.Wait()
	taken := map[int]bool{}
	for i, g := range generators {
		check(t, errs[i])
		worker := g.Status().Worker
		if taken[worker] {
			t.Fatalf("two generators have worker %d", worker)
		}
		taken[worker] = true
	}
	return generators
}

func TestSimilarNamespacesStayApart(t *testing.T) {
	eachKind(t, testdb.Kinds, func(t *testing.T, d testdb.Database) {
		db, long := d.Open(t), strings.Repeat("é", 63)
		for _, namespace := range []string{"a", "A", "á", long + "é", long + "è"} {
			// If two were one, the second would find another layout and no worker.
			layout := snowflake.Twitter()
			layout.Epoch = time.Now().Add(-time.Hour)
			next(t, open(t, db, assigner.WithNamespace(namespace), assigner.WithLayout(layout), assigner.WithWorkers(0, 0)))
		}
	})
}

func TestAnInMemoryDatabaseKeepsItsTables(t *testing.T) {
	t.Parallel()
	for _, client := range []string{"sqlite3", "sqlite"} {
		for _, dsn := range []string{":memory:", "file::memory:?cache=shared", "file:named?mode=memory&cache=shared", ""} {
			t.Run(client+" "+dsn, func(t *testing.T) {
				t.Parallel()
				db := setting{client: client}.pool(t, testdb.Database{Kind: testdb.SQLite, DSN: dsn})
				testdb.Exec(t, db, createParents)
				a, b := open(t, db, assigner.WithWorkers(0, 1)), open(t, db, assigner.WithWorkers(0, 1))

				// The only connection is busy for more than a lease.
				tx, err := db.Begin()
				check(t, err)
				for start := time.Now(); time.Since(start) < lease+tick; time.Sleep(tick) {
					_, err := tx.Exec("INSERT INTO parents (id, name) VALUES (?, 'a'), (?, 'b')", next(t, a), next(t, b))
					check(t, err)
				}
				await(t, "healthy generators", func() bool { return a.Status().Healthy && b.Status().Healthy })
				check(t, tx.Commit())
				if n := db.Stats().OpenConnections; n != 1 {
					t.Errorf("the pool has %d connections, which can be as many databases", n)
				}
				testdb.Exec(t, db, "DELETE FROM parents")
			})
		}
	}
}
