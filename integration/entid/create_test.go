package entid_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	sqlschema "entgo.io/ent/dialect/sql/schema"
	"entgo.io/ent/privacy"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/integration/entid/schema"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/child"
	"github.com/firnid/firn/integration/generated/club/ent/parent"
	"github.com/firnid/firn/integration/generated/club/ent/place"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

var createCases = []testCase{
	{"the key is a plain BIGINT, and migrating again changes nothing", func(t *testing.T, e env) {
		query := "SELECT CONCAT(data_type, extra, COALESCE(column_default, '')) FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'parents' AND column_name = 'id'"
		switch e.database.Kind {
		case testdb.SQLite:
			query = "SELECT type || COALESCE(dflt_value, '') FROM pragma_table_info('parents') WHERE name = 'id' AND pk AND [notnull]"
		case testdb.Postgres:
			query = "SELECT CONCAT(data_type, identity_generation, column_default) FROM information_schema.columns WHERE table_name = 'parents' AND column_name = 'id'"
		}
		var column string
		is(t, e.db.QueryRowContext(t.Context(), query).Scan(&column), nil)
		equal(t, "column", column, "bigint")

		var changes strings.Builder
		enttest.Migrate(t, ent.NewClient(ent.Driver(&sqlschema.WriteDriver{Driver: e.driver, Writer: &changes})))
		equal(t, "second migration", withoutPragmas(&changes), "")
	}},
	{"Create stores the key that it returns", func(t *testing.T, e env) {
		p := e.parent("a").SaveX(t.Context())
		equal(t, "returned key", p.ID, first)
		equal(t, "stored key", e.keyOf(t.Context(), "a"), first)
		text, err := json.Marshal(p)
		is(t, err, nil)
		equal(t, "JSON", string(text), `{"id":"2139262887754630731","name":"a","edges":{}}`)
	}},
	{"CreateBulk keeps preset keys and fills the others", func(t *testing.T, e env) {
		rows := e.Parent.CreateBulk(e.parent("a"), e.parent("b").SetID(7), e.parent("c").SetID(0), e.parent("d").SetID(-1)).SaveX(t.Context())
		for i, want := range []sqltype.ID{first, 7, first + 1, -1} {
			equal(t, "returned key", rows[i].ID, want)
			equal(t, "stored key", e.keyOf(t.Context(), rows[i].Name), want)
		}
	}},
	{"CreateBulk links each child to its own parent", func(t *testing.T, e env) {
		ctx := t.Context()
		c := e.Child.CreateBulk(e.child("x"), e.child("y")).SaveX(ctx)
		p := e.Parent.CreateBulk(e.parent("a").AddChildren(c[1]), e.parent("b"), e.parent("c").AddChildren(c[0])).SaveX(ctx)
		e.Child.CreateBulk(e.child("v").SetParent(p[1]), e.child("w").SetParentID(p[2].ID), e.child("z")).ExecX(ctx)
		equal(t, "links", e.links(ctx), "v:b w:c x:c y:a z:")
		loaded := e.Parent.Query().Where(parent.ID(p[2].ID)).WithChildren().OnlyX(ctx)
		equal(t, "children loaded", len(loaded.Edges.Children), 2)
	}},
	{"a leased generator fills a large batch with edges, inside a transaction", func(t *testing.T, e env) {
		ctx := t.Context()
		ids, err := assigner.Open(ctx, e.db)
		is(t, err, nil)
		defer ids.Close()
		tx, err := e.clientWith(ids).Tx(ctx)
		is(t, err, nil)
		defer tx.Rollback() //nolint:errcheck // It follows the commit unless the test fails.
		rows := make([]struct{}, 200)
		children := tx.Child.MapCreateBulk(rows, func(c *ent.ChildCreate, i int) { c.SetName(fmt.Sprint(i)) }).SaveX(ctx)
		parents := tx.Parent.MapCreateBulk(rows, func(c *ent.ParentCreate, i int) { c.SetName(fmt.Sprint(i)).AddChildren(children[i]) }).SaveX(ctx)
		is(t, tx.Commit(), nil)

		stored := e.Parent.Query().WithChildren().Order(parent.ByID()).AllX(ctx)
		equal(t, "rows", len(stored), len(rows))
		for i, p := range stored {
			equal(t, "key", p.ID, parents[i].ID)
			equal(t, "name", p.Name, fmt.Sprint(i))
			equal(t, "child", p.Edges.Children[0].ID, children[i].ID)
		}
	}},
	{"a nullable edge field is set, matched and cleared", func(t *testing.T, e env) {
		ctx := t.Context()
		p := e.parent("a").SaveX(ctx)
		c := e.child("x").SetParent(p).SaveX(ctx)
		equal(t, "edge field", *c.ParentID, p.ID)
		equal(t, "match", e.Child.Query().Where(child.ParentIDIn(p.ID), child.IDGT(0)).OnlyIDX(ctx), c.ID)
		equal(t, "cleared field", c.Update().ClearParent().SaveX(ctx).ParentID, nil)
	}},
	{"typed keys cross one-to-one and many-to-many edges", func(t *testing.T, e env) {
		ctx := t.Context()
		a := e.member("a").SaveX(ctx)
		equal(t, "typed key", a.ID, keys.MemberID{ID: first})
		locker := e.Locker.Create().SaveX(ctx)
		m := e.Member.CreateBulk(e.member("b").SetSpouse(a), e.member("c").AddFriends(a).SetLocker(locker)).SaveX(ctx)
		equal(t, "spouse", a.QuerySpouse().OnlyIDX(ctx), m[0].ID)
		equal(t, "spouse's spouse", m[0].QuerySpouse().OnlyIDX(ctx), a.ID)
		equal(t, "friend", a.QueryFriends().OnlyIDX(ctx), m[1].ID)
		equal(t, "friend's friend", m[1].QueryFriends().OnlyIDX(ctx), a.ID)
		equal(t, "owner", locker.QueryOwner().OnlyIDX(ctx), m[1].ID)
	}},
	{"typed keys come back from every query, whatever they embed and their column is called", func(t *testing.T, e env) {
		ctx := t.Context()
		team := e.Team.Create().SaveX(ctx)
		p, m := e.place("a").AddTeams(team).SaveX(ctx), e.member("a").SaveX(ctx)
		equal(t, "OnlyID", e.Place.Query().OnlyIDX(ctx), p.ID)
		equal(t, "FirstID", team.QueryPlaces().FirstIDX(ctx), p.ID)
		equal(t, "IDs", e.Place.Query().Where(place.IDIn(p.ID)).IDsX(ctx)[0], p.ID)
		equal(t, "Exist", e.Place.Query().ExistX(ctx), true)
		equal(t, "loaded edge", e.Team.Query().WithPlaces().OnlyX(ctx).Edges.Places[0].ID, p.ID)
		equal(t, "a member's IDs", e.Member.Query().IDsX(ctx)[0], m.ID)
		ids, err := e.Place.Update().Mutation().IDs(ctx)
		is(t, err, nil)
		equal(t, "a mutation's IDs", ids[0], p.ID)
	}},
	{"an edge schema with a composite key takes edges from both ends", func(t *testing.T, e env) {
		ctx := t.Context()
		red := e.Team.Create().SaveX(ctx)
		equal(t, "Base58 key", red.ID, sqltype.Base58ID(first))
		m := e.Member.CreateBulk(e.member("a").AddFavourites(red), e.member("b")).SaveX(ctx)
		teams := e.Team.CreateBulk(e.Team.Create(), e.Team.Create().AddFans(m[1])).SaveX(ctx)
		e.Like.Create().SetMember(m[0]).SetTeam(teams[0]).ExecX(ctx)
		equal(t, "red's fan", red.QueryFans().OnlyIDX(ctx), m[0].ID)
		equal(t, "first team's fan", teams[0].QueryFans().OnlyIDX(ctx), m[0].ID)
		equal(t, "b's favourite", m[1].QueryFavourites().OnlyIDX(ctx), teams[1].ID)
	}},
	{"an edge schema's own key is filled when its row is created", func(t *testing.T, e env) {
		ctx, client := t.Context(), e.Client
		member, team := e.member("a").SaveX(ctx), e.Team.Create().SaveX(ctx)
		seat, err := client.Seat.Create().SetMember(member).SetTeam(team).Save(ctx)
		is(t, err, nil)
		equal(t, "returned key", seat.ID, first+2)
		equal(t, "stored key", team.QuerySeats().OnlyIDX(ctx), first+2)
		equal(t, "team", member.QueryTeams().OnlyIDX(ctx), team.ID)
		equal(t, "required edge field", seat.MemberID, member.ID)
	}},
	{"other schemas, updates and deletes use no ID", func(t *testing.T, e env) {
		ctx := t.Context()
		p := e.parent("a").SaveX(ctx)
		if locker := e.Locker.Create().SaveX(ctx); locker.ID < 1 || locker.ID > 1000 {
			t.Errorf("auto-increment key = %d", locker.ID)
		}
		equal(t, "key after an update", p.Update().SetAge(1).SaveX(ctx).ID, first)
		e.Parent.Update().SetAge(2).ExecX(ctx)
		e.Parent.DeleteOne(p).ExecX(ctx)
		equal(t, "next key", e.parent("b").SaveX(ctx).ID, first+1)
	}},
	{"transactions fill keys, and a rollback gives none back", func(t *testing.T, e env) {
		ctx := t.Context()
		tx, err := e.Tx(ctx)
		is(t, err, nil)
		tx.Parent.Create().SetName("a").ExecX(ctx)
		is(t, tx.Rollback(), nil)

		tx, err = e.BeginTx(ctx, &sql.TxOptions{})
		is(t, err, nil)
		tx.Parent.Create().SetName("a").AddChildren(tx.Child.Create().SetName("x").SaveX(ctx)).ExecX(ctx)
		is(t, tx.Commit(), nil)
		equal(t, "key", e.keyOf(ctx, "a"), first+2)
		equal(t, "links", e.links(ctx), "x:a")
	}},
	{"a privacy rule sees the key", func(t *testing.T, e env) {
		ctx := context.WithValue(t.Context(), schema.Banned{}, sqltype.Base58ID(first))
		is(t, e.Team.Create().Exec(ctx), privacy.Deny)
		e.Team.Create().ExecX(ctx)
		equal(t, "stored key", e.Team.Query().OnlyIDX(ctx), sqltype.Base58ID(first+1))
	}},
	{"a test source numbers each table from 1, and continues after a preset key", func(t *testing.T, e env) {
		ctx := t.Context()
		e.Client = e.clientWith(firntest.NewAutoIncrement())
		for i, row := range e.Account.CreateBulk(e.account("a"), e.account("b").SetID(7), e.account("c")).SaveX(ctx) {
			equal(t, row.Name, row.ID, []int{1, 7, 8}[i])
		}
		equal(t, "another table's key", e.parent("a").SaveX(ctx).ID, 1)
	}},
	{"two clients keep to their own sources", func(t *testing.T, e env) {
		other := e.clientWith(firntest.NewCounter(2 * first))
		equal(t, "other's key", other.Parent.Create().SetName("a").SaveX(t.Context()).ID, 2*first)
		equal(t, "own key", e.parent("b").SaveX(t.Context()).ID, first)
	}},
	{"a failed create leaves its builder no key, and can be tried again", func(t *testing.T, e env) {
		ctx := t.Context()
		e.parent("a").ExecX(ctx)
		create := e.parent("a")
		equal(t, "is a constraint error", ent.IsConstraintError(e.Parent.CreateBulk(create, e.parent("b")).Exec(ctx)), true)
		left, _ := create.Mutation().ID()
		equal(t, "key left", left, sqltype.Unset)
		equal(t, "key", create.SetName("c").SaveX(ctx).ID, e.keyOf(ctx, "c"))
	}},
	{"concurrent creates get their own keys", func(t *testing.T, e env) {
		concurrently(8, func(i int) {
			if err := e.parent(fmt.Sprint(i)).Exec(t.Context()); err != nil {
				t.Error(err)
			}
		})
		equal(t, "rows", e.Parent.Query().Where(parent.IDGTE(first), parent.IDLT(first+8)).CountX(t.Context()), 8)
	}},
}
