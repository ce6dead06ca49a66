package entid_test

import (
	"testing"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/generated/club/ent/account"
)

var integerCases = []testCase{
	{"an integer key is filled, and the database fills none", func(t *testing.T, e env) {
		ctx := t.Context()
		rows := e.Account.CreateBulk(e.account("a"), e.account("b").SetID(7), e.account("c").SetID(0)).SaveX(ctx)
		for i, want := range []int{int(first), 7, int(first) + 1} {
			equal(t, "returned key", rows[i].ID, want)
			equal(t, "stored key", e.Account.Query().Where(account.Name(rows[i].Name)).OnlyIDX(ctx), want)
		}
		// A lax MySQL stores zero, and the others refuse the row.
		_, _ = e.db.ExecContext(ctx, "INSERT INTO accounts (name) VALUES ('raw')")
		equal(t, "rows with a key from the database", e.Account.Query().Where(account.Name("raw"), account.IDNEQ(0)).CountX(ctx), 0)
	}},
	{"an upsert's ID is the stored integer key on every database", func(t *testing.T, e env) {
		for range 2 {
			equal(t, "key", e.account("a").OnConflictColumns("name").UpdateNewValues().IDX(t.Context()), int(first))
		}
	}},
	{"an integer key above 2^53 is refused where JSON writes a number", func(t *testing.T, e env) {
		ctx, ids := t.Context(), firntest.NewCounter(1<<53-1)
		member := e.member("a").SaveX(ctx)
		e.Client = e.bareClient()
		e.Use(entid.Hook(ids))
		small := e.account("a").SaveX(ctx)
		equal(t, "largest exact key", small.ID, 1<<53-1)
		err := e.account("b").Exec(ctx)
		for _, wayOut := range []string{"create Account", "JavaScriptSafe", "entid.Mixin", `json:",string"`, "WithLargeNumbers", `firn:"fill"`} {
			mentions(t, err, wayOut)
		}
		equal(t, "rows", e.Account.Query().CountX(ctx), 1)

		grant := e.Grant.Create().SetAccount(small).SetMember(member).SaveX(ctx)
		equal(t, "key that is a string in JSON", grant.ID, 1<<53+1)
		equal(t, "upserted key", e.Grant.Create().SetAccount(small).SetMember(member).OnConflictColumns("account_id", "member_id").Ignore().IDX(ctx), grant.ID)
	}},
	{"an integer key above 2^53 is refused where an edge field is a number", func(t *testing.T, e env) {
		client := e.bareClient()
		client.Use(entid.Hook(firntest.NewCounter(1<<53 - 1)))
		is(t, client.Badge.Create().SetName("a").Exec(t.Context()), nil)
		mentions(t, client.Badge.Create().SetName("b").Exec(t.Context()), "Badge.Replaces is a number in JSON")
		is(t, e.Badge.Create().SetName("b").Exec(t.Context()), nil)
	}},
	{"an integer key that misses the hook is never stored", func(t *testing.T, e env) {
		ctx := t.Context()
		bare := e.bareClient()
		mentions(t, bare.Account.Create().SetName("a").Exec(ctx), "entid.Hook")
		mentions(t, bare.Account.CreateBulk(bare.Account.Create().SetName("a").SetID(0)).Exec(ctx), "entid.Hook")
		member := e.member("a").SaveX(ctx)
		mentions(t, e.account("a").AddMembers(member).Exec(ctx), "edge schema")
		equal(t, "accounts", e.Account.Query().CountX(ctx), 0)
		mentions(t, e.account("a").SaveX(ctx).Update().AddMembers(member).Exec(ctx), "edge schema")
		equal(t, "grants", e.Grant.Query().CountX(ctx), 0)
	}},
}
