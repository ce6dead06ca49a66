package entid_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/entid/schema"
	"github.com/firnid/firn/integration/generated/club/ent"
	generated "github.com/firnid/firn/integration/generated/club/ent/enttest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

var replaceAll = []entsql.ConflictOption{entsql.ConflictColumns("name"), entsql.ResolveWithNewValues()}

// another returns a driver for a second database of e's kind, with empty tables.
func (e env) another(t *testing.T) env {
	db := testdb.New(t, e.database.Kind).Open(t)
	other := e.through(entsql.OpenDB(e.driver.Dialect(), db))
	enttest.Migrate(t, other.Client)
	return other
}

var driverCases = []testCase{
	{"an upsert through a tenant router keeps the stored key", func(t *testing.T, e env) {
		e.parent("a").SetID(100).ExecX(t.Context())
		ctx, routed := context.WithValue(t.Context(), tenant{}, e.driver), e.through(router{entsql.OpenDB(e.driver.Dialect(), nil)})
		equal(t, "key", routed.parent("a").SetID(500).OnConflict(replaceAll...).IDX(ctx), 100)
		routed.Parent.CreateBulk(routed.parent("a"), routed.parent("b")).OnConflict(replaceAll...).ExecX(ctx)
		equal(t, "stored key", e.keyOf(ctx, "a"), 100)
	}},
	{"a bulk upsert gets its new keys although a replica lags", func(t *testing.T, e env) {
		split := e.through(splitter{e.driver, e.another(t).driver})
		split.Use(schema.Audit)
		seen := map[string]sqltype.ID{}
		ctx := context.WithValue(t.Context(), schema.Auditor{}, func(_ ent.Mutation, v ent.Value) { seen[v.(*ent.Parent).Name] = v.(*ent.Parent).ID })
		split.Parent.CreateBulk(split.parent("a"), split.parent("b")).OnConflict(replaceAll...).ExecX(ctx)
		equal(t, "rows on the replica", split.Parent.Query().CountX(ctx), 0)
		equal(t, "a", seen["a"], e.keyOf(ctx, "a"))
		equal(t, "b", seen["b"], e.keyOf(ctx, "b"))
	}},
	{"a bulk upsert runs on a driver that is an open transaction", func(t *testing.T, e env) {
		ctx := t.Context()
		tx, err := e.db.BeginTx(ctx, nil)
		is(t, err, nil)
		defer tx.Rollback() //nolint:errcheck // Nothing is to be kept.
		e = e.through(entsql.NewDriver(e.driver.Dialect(), entsql.Conn{ExecQuerier: tx}))
		rows := upsertParents(t, e, e.parent("a"), e.parent("b"))
		equal(t, "key", rows[1].ID, e.keyOf(ctx, "b"))
	}},
	{"a new row gets its own key and edges in whatever order keys are returned", func(t *testing.T, e env) {
		ctx, reversed := t.Context(), e.through(reverser{e.driver})
		x := e.Child.CreateBulk(e.child("x"), e.child("y"), e.child("z")).SaveX(ctx)
		accounts := reversed.Account.CreateBulk(reversed.account("a").AddChildren(x[0]), reversed.account("b")).SaveX(ctx)
		equal(t, "account's child", accounts[0].QueryChildren().OnlyIDX(ctx), x[0].ID)
		reversed.Parent.CreateBulk(reversed.parent("a").AddChildren(x[0]), reversed.parent("b")).ExecX(ctx)
		rows := upsertParents(t, reversed, reversed.parent("c").AddChildren(x[1]), reversed.parent("a"), reversed.parent("b"), reversed.parent("d").AddChildren(x[2]))
		equal(t, "links", e.links(ctx), "x:a y:c z:d")
		for i, want := range []sqltype.ID{e.keyOf(ctx, "c"), 0, 0, e.keyOf(ctx, "d")} {
			equal(t, rows[i].Name, rows[i].ID, want)
		}
	}},
	{"a builder that is saved again gives its entity the client's driver", func(t *testing.T, e env) {
		ctx := t.Context()
		tx, err := e.Tx(ctx)
		is(t, err, nil)
		defer tx.Rollback() //nolint:errcheck // It follows the commit unless the test fails.
		create := tx.Parent.Create().SetName("a")
		create.OnConflict(replaceAll...).ExecX(ctx)
		row := create.SaveX(ctx)
		is(t, tx.Commit(), nil)
		equal(t, "age", row.Unwrap().Update().SetAge(1).SaveX(ctx).Age, 1) // Unwrap panics on another driver.
	}},
	{"only a bulk upsert on MySQL adds a statement, and only if it needs the keys", func(t *testing.T, e env) {
		var log []string
		ctx, e := t.Context(), e.through(recording(e.driver, &log))
		e.parent("a").ExecX(ctx)
		e.parent("a").OnConflict(replaceAll...).ExecX(ctx)
		e.Parent.CreateBulk(e.parent("b"), e.parent("c")).ExecX(ctx)
		upsertParents(t, e, e.parent("d").SetID(7), e.parent("e").SetID(8))
		equal(t, "statements", len(log), 4)
		upsertParents(t, e, e.parent("f"), e.parent("g"))
		equal(t, "a SELECT follows", strings.HasPrefix(log[len(log)-1], "SELECT"), e.database.Kind.IsMySQL())
	}},
	{"a bulk create does not read back its keys", func(t *testing.T, e env) {
		var log []string
		ctx, e := t.Context(), e.through(recording(e.driver, &log))
		rows := e.Account.CreateBulk(e.account("a"), e.account("b")).SaveX(ctx)
		equal(t, "has RETURNING", strings.Contains(log[0], "RETURNING"), false)
		equal(t, "name", e.Account.GetX(ctx, rows[0].ID).Name, "a")
	}},
	{"an update clause does not assign the key", func(t *testing.T, e env) {
		var log []string
		e = e.through(recording(e.driver, &log))
		upsertParents(t, e, e.parent("a"), e.parent("b"))
		e.Parent.CreateBulk(e.parent("a"), e.parent("b")).OnConflictColumns("name").SetAge(1).ExecX(t.Context())
		equal(t, fmt.Sprint("assigned in ", log), slices.ContainsFunc(log, func(query string) bool { return strings.Contains(query, "id = ") }), false)
	}},
	{"concurrent bulk upserts each get their own results", func(t *testing.T, e env) {
		ctx := t.Context()
		stored := e.Account.CreateBulk(e.account("0"), e.account("1"), e.account("2"), e.account("3")).SaveX(ctx)
		concurrently(len(stored), func(i int) {
			bulk := e.Account.CreateBulk(e.account(fmt.Sprint(i)), e.account(fmt.Sprint(i, "new")))
			bulk.OnConflictColumns("name").Ignore()
			rows, err := bulk.Save(ctx)
			want := stored[i].ID
			if e.database.Kind.IsMySQL() {
				want = 0
			}
			switch {
			case err == nil:
				equal(t, "existing row's key", rows[0].ID, want)
			case !strings.Contains(err.Error(), "Deadlock"): // MySQL's gap locks can cause one.
				t.Error(err)
			}
		})
	}},
}

// upsertParents returns the entities of a bulk upsert by name.
func upsertParents(t *testing.T, e env, rows ...*ent.ParentCreate) []*ent.Parent {
	t.Helper()
	bulk := e.Parent.CreateBulk(rows...)
	bulk.OnConflict(replaceAll...)
	saved, err := bulk.Save(t.Context())
	is(t, err, nil)
	return saved
}

// Ent's migration writes to the tables that other tests copy, so this one is not parallel.
func TestEnttestOpenNeedsOnlyTheHook(t *testing.T) {
	client := generated.Open(t, "sqlite3", "file:enttest?mode=memory&_fk=1")
	defer client.Close()
	client.Use(entid.Hook(firntest.NewCounter(1)))
	for range 2 {
		equal(t, "key", client.Parent.Create().SetName("a").OnConflict(replaceAll...).IDX(t.Context()), 1)
	}
}
