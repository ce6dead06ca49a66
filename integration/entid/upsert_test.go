package entid_test

import (
	"context"
	"database/sql"
	"testing"

	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/member"
	"github.com/firnid/firn/integration/generated/club/ent/parent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

var upsertCases = []testCase{
	{"an upsert keeps the first key", func(t *testing.T, e env) {
		ctx := t.Context()
		upsert := func(age int) *ent.ParentUpsertOne { return e.parent("a").SetAge(age).OnConflictColumns("name") }
		upsert(1).UpdateNewValues().ExecX(ctx)
		upsert(2).UpdateNewValues().ExecX(ctx)
		upsert(3).Ignore().ExecX(ctx)
		upsert(4).AddAge(10).ExecX(ctx)
		if err := upsert(5).DoNothing().Exec(ctx); e.database.Kind.IsMySQL() {
			is(t, err, nil)
		} else {
			is(t, err, sql.ErrNoRows)
		}
		p := e.Parent.Query().OnlyX(ctx)
		equal(t, "key", p.ID, first)
		equal(t, "age", p.Age, 12)
	}},
	{"a bulk upsert keeps the stored keys and fills the new ones", func(t *testing.T, e env) {
		ctx := t.Context()
		e.parent("a").ExecX(ctx)
		upsert := func(name string) *ent.ParentUpsertBulk {
			return e.Parent.CreateBulk(e.parent("a"), e.parent(name)).OnConflictColumns("name")
		}
		upsert("b").UpdateNewValues().ExecX(ctx)
		upsert("c").Ignore().ExecX(ctx)
		upsert("d").DoNothing().ExecX(ctx)
		for i, name := range []string{"a", "b", "c", "d"} {
			equal(t, name, e.keyOf(ctx, name), first+2*sqltype.ID(i))
		}
	}},
	{"an upsert's ID is the stored key, of every type", func(t *testing.T, e env) {
		ctx := t.Context()
		for range 2 {
			equal(t, "ID", e.parent("a").OnConflictColumns("name").UpdateNewValues().IDX(ctx), e.keyOf(ctx, "a"))
			equal(t, "struct", e.member("a").OnConflictColumns("name").Ignore().IDX(ctx), e.Member.Query().OnlyIDX(ctx))
			equal(t, "only a key", e.Team.Create().SetID(7).OnConflict(entsql.ConflictColumns("id"), entsql.ResolveWithNewValues()).IDX(ctx), 7)
		}
		is(t, e.Team.CreateBulk(e.Team.Create().SetID(7), e.Team.Create()).OnConflictColumns("id").DoNothing().Exec(ctx), nil)
		equal(t, "teams", e.Team.Query().CountX(ctx), 2)
	}},
	{"an upsert without an action is refused", func(t *testing.T, e env) {
		mentions(t, e.parent("a").OnConflictColumns("name").Exec(t.Context()), "missing action")
		mentions(t, e.Parent.CreateBulk(e.parent("a"), e.parent("b")).OnConflictColumns("name").Exec(t.Context()), "missing action")
		equal(t, "rows", e.Parent.Query().CountX(t.Context()), 0)
	}},
	{"after a bulk upsert, a row has its stored key or none", func(t *testing.T, e env) {
		ctx := t.Context()
		e.Use(entid.Hook(firntest.NewCounter(1))) // A second hook must not get in the way.
		e.parent("a").ExecX(ctx)
		creates := []*ent.ParentCreate{e.parent("a"), e.parent("b"), e.parent("c").SetID(7)}
		bulk := e.Parent.CreateBulk(creates...)
		bulk.OnConflictColumns("name").UpdateNewValues()
		want := []sqltype.ID{first, first + 2, 7}
		if e.database.Kind.IsMySQL() {
			want[0] = 0
		}
		for i, row := range bulk.SaveX(ctx) {
			id, _ := creates[i].Mutation().ID()
			equal(t, "entity's key", row.ID, want[i])
			equal(t, "builder's key", id, want[i])
		}
	}},
	{"an upsert that assigns the key is refused", func(t *testing.T, e env) {
		ctx := t.Context()
		e.parent("a").ExecX(ctx)
		for _, set := range []func(*ent.ParentUpsert){
			func(u *ent.ParentUpsert) { u.Set("id", 7) },
			func(u *ent.ParentUpsert) { u.Add("id", 1) },
			func(u *ent.ParentUpsert) { u.SetNull("id") },
			func(u *ent.ParentUpsert) { u.SetIgnore("id").Add("id", 1) },
		} {
			mentions(t, e.parent("a").OnConflictColumns("name").Update(set).Exec(ctx), "must not change a stored key")
			mentions(t, e.Parent.CreateBulk(e.parent("a"), e.parent("b")).OnConflictColumns("name").Update(set).Exec(ctx), "must not change a stored key")
		}
		e.parent("a").OnConflictColumns("name").Update(func(u *ent.ParentUpsert) { u.SetExcluded("id") }).ExecX(ctx)
		equal(t, "key", e.keyOf(ctx, "a"), first)
	}},
	{"edges added after an upsert reach the stored rows", func(t *testing.T, e env) {
		ctx := t.Context()
		e.parent("a").ExecX(ctx)
		is(t, upsertWithChildren(ctx, e.Client, []string{"a", "b"}), nil)
		equal(t, "links", e.links(ctx), "a junior:a b junior:b")
	}},
}

// upsertWithChildren is the manual's recipe.
func upsertWithChildren(ctx context.Context, client *ent.Client, names []string) error {
	err := client.Parent.MapCreateBulk(names, func(c *ent.ParentCreate, i int) {
		c.SetName(names[i])
	}).OnConflictColumns(parent.FieldName).UpdateNewValues().Exec(ctx)
	if err != nil {
		return err
	}
	parents, err := client.Parent.Query().Where(parent.NameIn(names...)).All(ctx)
	if err != nil {
		return err
	}
	return client.Child.MapCreateBulk(parents, func(c *ent.ChildCreate, i int) {
		c.SetName(parents[i].Name + " junior").SetParent(parents[i])
	}).Exec(ctx)
}

// edgeCases must not rely on foreign keys.
var edgeCases = []testCase{
	{"one upsert's edges and builder get the stored key", func(t *testing.T, e env) {
		ctx := t.Context()
		for _, key := range []sqltype.ID{first - 1, 1, 0, -1} {
			name := key.String()
			e.bareClient().Parent.Create().SetName(name).SetID(key).ExecX(ctx)
			for age := range 2 { // One changes nothing, and the other changes the row.
				c := e.child("x").SaveX(ctx)
				create := e.parent(name).AddChildren(c)
				if age > 0 {
					create.SetAge(age)
				}
				create.OnConflictColumns("name").UpdateNewValues().ExecX(ctx)
				id, _ := create.Mutation().ID()
				equal(t, "builder's key", id, key)
				equal(t, "child's parent", *e.Child.GetX(ctx, c.ID).ParentID, key)
			}
		}
		create := e.parent("new")
		create.OnConflictColumns("name").Ignore().ExecX(ctx)
		id, _ := create.Mutation().ID()
		equal(t, "a new row's key", id, e.keyOf(ctx, "new"))
	}},
	{"a typed key's join rows get the stored key", func(t *testing.T, e env) {
		ctx := t.Context()
		a, b := e.member("a").SaveX(ctx), e.member("b").SaveX(ctx)
		e.member("a").AddFriends(b).OnConflictColumns("name").Ignore().ExecX(ctx)
		equal(t, "friend", b.QueryFriends().OnlyIDX(ctx), a.ID)

		err := e.Member.CreateBulk(e.member("a").AddFriends(b), e.member("c")).OnConflictColumns("name").DoNothing().Exec(ctx)
		is(t, err, entid.ErrNotStored)
		equal(t, "c is stored", e.Member.Query().Where(member.Name("c")).ExistX(ctx), false)
	}},
	{"ResolveWithNewValues does not replace the key", func(t *testing.T, e env) {
		ctx := t.Context()
		opts := []entsql.ConflictOption{entsql.ConflictColumns("name"), entsql.ResolveWithNewValues()}
		e.parent("a").ExecX(ctx)
		e.parent("a").SetAge(1).OnConflict(opts...).ExecX(ctx)
		e.Parent.CreateBulk(e.parent("a").SetAge(2), e.parent("b")).OnConflict(opts...).ExecX(ctx)
		equal(t, "age under the first key", e.Parent.GetX(ctx, first).Age, 2)
	}},
	{"a skipped row's edges go to no other row", func(t *testing.T, e env) {
		ctx := t.Context()
		e.parent("a").ExecX(ctx)
		x := e.child("x").SaveX(ctx)
		upsert := func() *ent.ParentCreateBulk { return e.Parent.CreateBulk(e.parent("a").AddChildren(x), e.parent("b")) }
		is(t, upsert().OnConflictColumns("name").DoNothing().Exec(ctx), entid.ErrNotStored)
		if !e.database.Kind.IsMySQL() { // MySQL's upsert has no WHERE.
			never := entsql.UpdateWhere(entsql.EQ("age", 99))
			is(t, upsert().OnConflict(entsql.ConflictColumns("name"), never).UpdateNewValues().Exec(ctx), entid.ErrNotStored)
		}
		equal(t, "links", e.links(ctx), "x:")
		equal(t, "parents", e.Parent.Query().CountX(ctx), 1)
	}},
	{"new rows beside a skipped one keep their edges, in a transaction too", func(t *testing.T, e env) {
		ctx := t.Context()
		e.parent("a").ExecX(ctx)
		x, y := e.child("x").SaveX(ctx), e.child("y").SaveX(ctx)
		tx, err := e.Tx(ctx)
		is(t, err, nil)
		defer tx.Rollback() //nolint:errcheck // It follows the commit unless the test fails.
		in := env{Client: tx.Client()}
		tx.Parent.CreateBulk(in.parent("a"), in.parent("b").AddChildren(x), in.parent("c").AddChildren(y)).OnConflictColumns("name").DoNothing().ExecX(ctx)
		is(t, tx.Commit(), nil)
		equal(t, "links", e.links(ctx), "x:b y:c")
	}},
	{"a preset key that is another row's does not lead the edges there", func(t *testing.T, e env) {
		if e.database.Kind.IsMySQL() { // It updates the row that has the key.
			return
		}
		ctx := t.Context()
		e.Parent.CreateBulk(e.parent("a").SetID(1), e.parent("b").SetID(2)).ExecX(ctx)
		swapped := e.Parent.CreateBulk(e.parent("a").SetID(2).AddChildren(e.child("x").SaveX(ctx)), e.parent("b").SetID(1))
		is(t, swapped.OnConflict(replaceAll...).Exec(ctx), entid.ErrNotStored)
		equal(t, "links", e.links(ctx), "x:")
	}},
	{"the edges of an upsert inside a hook do not go to the hook's own row", func(t *testing.T, e env) {
		ctx, bare := t.Context(), env{Client: e.bareClient()}
		e.account("a").ExecX(ctx)
		x := e.child("x").SaveX(ctx)
		e.Parent.Use(after(func(ctx context.Context, _ ent.Mutation) {
			bulk := bare.Account.CreateBulk(bare.account("a").SetID(7).AddChildren(x), bare.account("b").SetID(8))
			is(t, bulk.OnConflictColumns("name").DoNothing().Exec(ctx), entid.ErrNotStored)
		}))
		e.parent("a").OnConflict(replaceAll...).ExecX(ctx)
	}},
	{"an upsert leaves an auto-increment key to the database", func(t *testing.T, e env) {
		ctx := t.Context()
		locker := e.Locker.Create().SaveX(ctx)
		owner := e.member("a").SaveX(ctx)
		e.Locker.Create().SetID(locker.ID).SetOwner(owner).OnConflictColumns("id").UpdateNewValues().ExecX(ctx)
		equal(t, "locker", owner.QueryLocker().OnlyIDX(ctx), locker.ID)
	}},
}

// A table that came to Firn from auto-increment often still has it.
func TestUpsertIntoAnAutoIncrementTable(t *testing.T) {
	for _, kind := range []testdb.Kind{testdb.MySQL, testdb.MariaDB} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, kind).With("clientFoundRows", "true").With("sql_mode", "NO_AUTO_VALUE_ON_ZERO")
			db := d.Open(t)
			enttest.Migrate(t, enttest.Client(kind, db), schema.WithForeignKeys(false))
			testdb.Exec(t, db, "ALTER TABLE parents MODIFY id BIGINT NOT NULL AUTO_INCREMENT")
			run(t, d, db, edgeCases[:1])
		})
	}
}

func TestUpsertBesideAnotherAutoIncrementColumn(t *testing.T) {
	d := testdb.New(t, testdb.MariaDB)
	db := d.Open(t)
	enttest.Migrate(t, enttest.Client(d.Kind, db), schema.WithForeignKeys(false))
	testdb.Exec(t, db, "ALTER TABLE parents ADD position BIGINT NOT NULL AUTO_INCREMENT UNIQUE")
	run(t, d, db, edgeCases[:1])
}
