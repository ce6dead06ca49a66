package e2e

import (
	"database/sql"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sony/sonyflake"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

type finding struct {
	Kind, Problem, Advice, Option, Flags string
	Columns                              []string
}

type report struct {
	Keys                    int
	Findings                []finding
	Before, After, Warnings []string
	StillFilled             []string `json:"still_filled"`
}

func (sh shell) check(args ...string) report {
	sh.Helper()
	r := sh.run(append([]string{"check", "--json"}, args...)...)
	if r.stderr != "" {
		sh.Fatal(r.stderr)
	}
	rep := fromJSON[report](sh.T, r.stdout)
	equal(sh.T, r.status, 2*min(len(rep.Findings), 1))
	return rep
}

// columns lists those with a kind of finding.
func (r report) columns(kind string) string {
	var all []string
	for _, f := range r.Findings {
		if f.Kind == kind {
			all = append(all, f.Columns...)
		}
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// finds returns the only finding, which must be of the kind.
func (sh shell) finds(kind string, args ...string) finding {
	sh.Helper()
	r := sh.check(args...)
	if len(r.Findings) != 1 || r.Findings[0].Kind != kind {
		sh.Fatalf("want one %s finding: %+v", kind, r.Findings)
	}
	return r.Findings[0]
}

func (sh shell) findsNothing(args ...string) {
	sh.Helper()
	if r := sh.check(args...); len(r.Findings)+len(r.Before)+len(r.After) > 0 {
		sh.Errorf("check %q still finds %+v", args, r)
	}
}

func count(t *testing.T, db *sql.DB, query string) (n int64) {
	t.Helper()
	must(t, db.QueryRow(query).Scan(&n))
	return n
}

// withKeys makes a table that is ready for Firn.
func withKeys(t *testing.T, d testdb.Database, ids ...sqltype.ID) *sql.DB {
	db := d.Open(t)
	testdb.Exec(t, db, "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
	addKeys(t, db, ids...)
	return db
}

func addKeys(t *testing.T, db *sql.DB, ids ...sqltype.ID) {
	values := make([]string, len(ids))
	for i, id := range ids {
		values[i] = "(" + id.String() + ")"
	}
	testdb.Exec(t, db, "INSERT INTO orders VALUES "+strings.Join(values, ","))
}

func snowflakeAt(d time.Duration, worker int) sqltype.ID {
	return snowflake.Twitter().MinID(time.Now().Add(d)) | sqltype.ID(worker<<12)
}

func TestCheckFindsAnotherGenerator(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := withKeys(t, d, 1, snowflakeAt(-72*time.Hour, 900))
		addKeys(t, db, parseIDs(t, sh.ok("new", twitter, "-n", "100", "--workers", "600"))...)
		equal(t, sh.ok("check"), "Keys audited: 1. Findings: 0.\n")

		addKeys(t, db, snowflakeAt(-time.Hour, 1), snowflakeAt(-time.Minute, 33))
		sh.findsNothing() // The pinned range is worker 600 alone.
		const all = "--workers=0-1023"
		f := sh.finds("other-generator", all)
		contains(t, f.Problem, "orders.id", "(1, 33)")
		equal(t, f.Option, "assigner.WithWorkers(281, 1023)") // with room for the other fleet to grow
		sh.findsNothing(strings.Fields(f.Flags)...)
		equal(t, sh.finds("other-generator", all, "--recent", "100h").Flags, "--workers 250-683")

		// Firn has leased this worker, but not for this time.
		addKeys(t, db, snowflakeAt(time.Second, 600))
		contains(t, sh.finds("other-generator", all).Problem, "(1, 33, 600)")
		contains(t, sh.finds("other-generator", "--workers", "1").Advice, "every worker")
	})
}

func TestCheckReadsRecentKeysInPagesThatVitessAllows(t *testing.T) {
	t.Parallel()
	d := testdb.Start(t, testdb.MariaDB, testdb.Config{Args: []string{"--slow-query-log", "--long-query-time=0", "--log-output=TABLE"}}).New(t)
	sh := on(t, storeURL(d))
	// The only other key is the first of a page.
	ids := parseIDs(t, sh.ok("new", twitter, "-n", "20000", "--workers", "600"))
	db := withKeys(t, d, append(ids, snowflakeAt(-time.Hour, 33))...)
	contains(t, sh.finds("other-generator", "--workers=0-1023").Problem, "(33)")
	equal(t, count(t, db, "SELECT max(rows_sent) FROM mysql.slow_log"), 10_000)
}

func TestCheckAdvisesNoWorkersThatSonyflakeMayUse(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	machine, err := sonyflake.New(sonyflake.Settings{MachineID: func() (uint16, error) { return 517, nil }})
	must(t, err)
	ids := make([]sqltype.ID, 3)
	for i := range ids {
		id, err := machine.NextID()
		must(t, err)
		ids[i] = sqltype.ID(id)
	}
	withKeys(t, d, ids...)
	sh := on(t, storeURL(d))

	// With the worker before the sequence, a busy sonyflake reaches every range.
	for _, workers := range []string{"0-65535", "40000-65535"} {
		f := sh.finds("other-generator", "--layout", "39/16/8", "--tick", "10ms", "--epoch", "2014-09-01", "--workers", workers)
		equal(t, f.Flags, "--layout sonyflake")
	}
	// Its next machine can have any number, so only its settings can give a range.
	f := sh.finds("other-generator", "--layout", "sonyflake")
	contains(t, f.Problem, "(517)")
	equal(t, f.Flags+f.Option, "")
	sh.findsNothing("--layout", "sonyflake", "--workers", "1024-2047")
}

func TestCheckFindsIDsAhead(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := withKeys(t, d, snowflakeAt(time.Hour, 0))
		contains(t, sh.finds("ids-ahead").Advice, "Start Firn after")

		top := snowflakeAt(10*365*24*time.Hour, 0)
		addKeys(t, db, top)
		f := sh.finds("ids-ahead")
		equal(t, f.Columns[0], "orders.id")
		sh.findsNothing(strings.Fields(f.Flags)...)
		if next := parseIDs(t, sh.ok(append(strings.Fields(f.Flags), "new")...))[0]; next <= top {
			t.Errorf("with %s the next ID is %d, not above %d", f.Flags, next, top)
		}
		sh.findsNothing()
		sh.finds("layout-mismatch", "--layout", "twitter")

		addKeys(t, db, 9e18)
		contains(t, sh.finds("ids-ahead").Option, "WithStart(9000000000000000001)")
		addKeys(t, db, math.MaxInt64)
		contains(t, sh.finds("ids-ahead").Advice, "no room")
	})
}

func TestCheckTellsFirnsOwnEarlyIDsFromOthers(t *testing.T) {
	each(t, onlyPostgres, func(t *testing.T, d testdb.Database, sh shell) {
		sh.ok("function", twitter)
		workers := sh.workers().Workers
		worker := workers[len(workers)-1].Worker // The function takes the highest.
		db := withKeys(t, d, snowflakeAt(30*time.Minute, worker))
		sh.findsNothing()

		for _, id := range []sqltype.ID{snowflakeAt(20*time.Minute, worker^1), snowflakeAt(48*time.Hour, worker)} {
			addKeys(t, db, id)
			contains(t, sh.finds("ids-ahead").Problem, id.String())
		}
	})
}

func TestCheckFindsALayoutNearItsEnd(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	withKeys(t, d, 1)
	sh, yearsAgo := on(t, storeURL(d)), func(n int) string { return time.Now().AddDate(-n, 0, 0).Format(time.DateOnly) }
	for _, layout := range [][]string{
		{"--layout", "uidgenerator", "--epoch", "2016-05-20"},
		{"--layout", "uidgenerator", "--epoch", yearsAgo(8)},
		{"--layout", "38/10/12", "--epoch", yearsAgo(8)},
	} {
		sh.findsNothing(strings.Fields(sh.finds("layout-end", layout...).Flags)...)
	}
	contains(t, sh.finds("layout-end", "--epoch", yearsAgo(-1)).Problem, "in the future")
	sh.findsNothing("--layout", "uidgenerator", "--epoch", yearsAgo(1))
}

func TestCheckFindsClockSkew(t *testing.T) {
	t.Parallel()
	leases := testdb.Start(t, testdb.Postgres, testdb.Config{ClockShift: -20 * time.Minute}).New(t)
	d := testdb.New(t, testdb.SQLite)
	withKeys(t, d, 1)
	sh := on(t, storeURL(leases))
	f := sh.finds("clock-skew", "--database", storeURL(d))
	contains(t, f.Problem, "behind")
	sh.fails("clock skew", "new", twitter)
	sh.ok(append(strings.Fields(f.Flags), "new")...)
	sh.findsNothing(append(strings.Fields(f.Flags), "--database", storeURL(d))...)
}

func TestCheckAuditsOnlyTheNamedTables(t *testing.T) {
	each(t, testdb.Servers, func(t *testing.T, d testdb.Database, sh shell) {
		testdb.Exec(t, d.Open(t),
			"CREATE TABLE categories (id INT PRIMARY KEY, parent_id INT)",
			"CREATE TABLE countries (id SMALLINT PRIMARY KEY)",
			"CREATE TABLE posts (id BIGINT PRIMARY KEY, category_id DECIMAL(10), country_id SMALLINT, paid INT, made_by INT, price_id DECIMAL(10,2))",
			"CREATE TABLE notes (tenant INT, id INT, PRIMARY KEY (tenant, id))",
			"CREATE TABLE tags (name VARCHAR(9) PRIMARY KEY)",
			"CREATE TABLE goose_db_version (id SERIAL PRIMARY KEY, version_id INT)",
			"CREATE VIEW listing AS SELECT paid AS buyer_id FROM posts")
		equal(t, sh.check("categories").columns("narrow"), "categories.id categories.parent_id posts.category_id posts.made_by")
		equal(t, sh.check().columns("narrow"), "categories.id categories.parent_id countries.id notes.id posts.category_id posts.country_id posts.made_by")
		equal(t, sh.check().Keys, 4)
		sh.findsNothing("posts", "--except", "posts.made_by")
		sh.fails(`no table "post"`, "check", "posts", "post")

		text := sh.run("check", "countries").stdout
		contains(t, text, "[narrow] Too narrow for an ID: countries.id is smallint", "-- First script", sh.run("check", "countries", "--sql", "before").stdout)

		// A table that is left out keeps its key, but can still refer to the others.
		equal(t, sh.check("--except", " countries ,\r\nposts,", "--except=notes").columns("narrow"), "categories.id categories.parent_id posts.category_id posts.made_by")
		equal(t, sh.check("categories", "--except", "posts.category_id,posts.made_by").columns("narrow"), "categories.id categories.parent_id")
		sh.fails(`no table or column "contries"`, "check", "--except", "contries")
	})
}
