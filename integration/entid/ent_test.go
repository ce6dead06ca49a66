package entid_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/child"
	"github.com/firnid/firn/integration/generated/club/ent/parent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line can still choose another.
	testdb.Main(m)
}

// first is each case's first ID: too large for a float64 or a 32-bit column.
const first sqltype.ID = 2139262887754630731

type testCase struct {
	name string
	run  func(*testing.T, env)
}

func TestEveryDatabase(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		if d.Kind.IsMySQL() { // A lax server stores a zero for a missing key.
			d = d.With("sql_mode", "''")
		}
		if d.Kind == testdb.SQLite { // On a slow disk, concurrent writers can wait longer than the default five seconds.
			d = d.With("_busy_timeout", "60000")
		}
		db := d.Open(t)
		enttest.Migrate(t, enttest.Client(d.Kind, db))
		run(t, d, db, slices.Concat(createCases, mistakeCases, integerCases, driverCases, hookCases, upsertCases, edgeCases))
		t.Run("without foreign keys", func(t *testing.T) {
			d := testdb.New(t, d.Kind)
			db := d.Open(t)
			enttest.Migrate(t, enttest.Client(d.Kind, db), schema.WithForeignKeys(false))
			run(t, d, db, slices.Concat(edgeCases, propertyCases))
		})
	})
}

func run(t *testing.T, d testdb.Database, db *sql.DB, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			e := env{database: d, db: db, driver: entsql.OpenDB(enttest.Dialect(d.Kind), db)}
			e.empty(t, "badges", "grants", "account_teams", "place_teams", "seats", "likes", "member_friends", "lockers", "members", "teams", "childs", "parents", "accounts", "places", "tickets")
			e.Client = e.clientWith(firntest.NewCounter(first))
			c.run(t, e)
		})
	}
}

// env is a client with every hook, on empty tables.
type env struct {
	*ent.Client
	database testdb.Database
	db       *sql.DB
	driver   dialect.Driver
}

func (e env) empty(t *testing.T, tables ...string) {
	for _, table := range tables {
		testdb.Exec(t, e.db, "DELETE FROM "+table)
	}
}

// through returns e with another driver, and IDs that e does not reach.
func (e env) through(driver dialect.Driver) env {
	e.driver = driver
	e.Client = e.clientWith(firntest.NewCounter(2 * first))
	return e
}

func (e env) bareClient() *ent.Client { return ent.NewClient(ent.Driver(e.driver)) }

func (e env) clientWith(ids sqltype.Source) *ent.Client {
	client := e.bareClient()
	client.Use(
		entid.Hook(ids, entid.WithLargeNumbers()),
		entid.HookOf[keys.MemberID](ids),
		entid.HookOf[keys.PlaceID](ids),
		entid.HookOf[sqltype.Base58ID](ids),
	)
	return client
}

func (e env) parent(name string) *ent.ParentCreate { return e.Parent.Create().SetName(name) }
func (e env) child(name string) *ent.ChildCreate   { return e.Child.Create().SetName(name) }
func (e env) member(name string) *ent.MemberCreate { return e.Member.Create().SetName(name) }

func (e env) account(name string) *ent.AccountCreate { return e.Account.Create().SetName(name) }
func (e env) place(name string) *ent.PlaceCreate     { return e.Place.Create().SetName(name) }

// keyOf is the stored key of the parent with the name.
func (e env) keyOf(ctx context.Context, name string) sqltype.ID {
	return e.Parent.Query().Where(parent.Name(name)).OnlyIDX(ctx)
}

// links describes every child as "child:parent". An orphan's parent is blank,
// and a parent that is in no row is "?".
func (e env) links(ctx context.Context) string {
	var links []string
	for _, c := range e.Child.Query().WithParent().Order(child.ByName()).AllX(ctx) {
		link := c.Name + ":"
		if c.Edges.Parent != nil {
			link += c.Edges.Parent.Name
		} else if c.ParentID != nil {
			link += "?"
		}
		links = append(links, link)
	}
	return strings.Join(links, " ")
}

// withoutPragmas drops what older versions of Ent put around every migration on SQLite.
func withoutPragmas(migration *strings.Builder) string {
	return strings.NewReplacer("PRAGMA foreign_keys = off;\n", "", "PRAGMA foreign_keys = on;\n", "").Replace(migration.String())
}

// concurrently runs f for each number below n at once, and waits for all.
func concurrently(n int, f func(int)) {
	done := make(chan struct{})
	for i := range n {
		go func() { f(i); done <- struct{}{} }()
	}
	for range n {
		<-done
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("error = %v, want %v", err, want)
	}
}

func mentions(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want one that mentions %q", err, want)
	}
}
