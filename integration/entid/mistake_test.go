package entid_test

import (
	"context"
	"errors"
	"testing"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/sqltype"
)

// sourceFunc is a Source that fails as a test tells it to.
type sourceFunc func(context.Context) (sqltype.ID, error)

func (f sourceFunc) Next(ctx context.Context) (sqltype.ID, error) { return f(ctx) }
func (sourceFunc) Fill(context.Context, []sqltype.ID) error       { return errors.ErrUnsupported }

// refusesParents checks that each way to create a parent fails and stores nothing.
func refusesParents(t *testing.T, client *ent.Client, cause string) {
	t.Helper()
	ctx := t.Context()
	create := func(name string) *ent.ParentCreate { return client.Parent.Create().SetName(name) }
	mentions(t, create("a").Exec(ctx), cause)
	mentions(t, create("a").OnConflictColumns("name").Ignore().Exec(ctx), cause)
	mentions(t, client.Parent.CreateBulk(create("a").SetID(7), create("b")).Exec(ctx), cause)
	equal(t, "rows", client.Parent.Query().CountX(ctx), 0)
}

var mistakeCases = []testCase{
	{"a forgotten hook", func(t *testing.T, e env) {
		refusesParents(t, e.bareClient(), "entid.Hook")
	}},
	{"only the hook for another key type", func(t *testing.T, e env) {
		client := e.bareClient()
		client.Use(entid.HookOf[sqltype.Base58ID](firntest.NewCounter(first)))
		refusesParents(t, client, "entid.Hook")

		client = e.bareClient()
		client.Use(entid.Hook(firntest.NewCounter(first)))
		mentions(t, client.Member.Create().SetName("a").Exec(t.Context()), "entid.Hook")
		mentions(t, client.Team.Create().Exec(t.Context()), "entid.Hook")
		equal(t, "rows", e.Member.Query().CountX(t.Context())+e.Team.Query().CountX(t.Context()), 0)
	}},
	{"a nil source", func(t *testing.T, e env) {
		refusesParents(t, e.clientWith(nil), "source is nil")
		refusesParents(t, e.clientWith((*firntest.Counter)(nil)), "source is nil")
	}},
	{"a source that gives zero", func(t *testing.T, e env) {
		refusesParents(t, e.clientWith(sourceFunc(func(context.Context) (sqltype.ID, error) { return 0, nil })), "gave 0")
	}},
	{"a source that fails in the middle of a batch", func(t *testing.T, e env) {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		outage := errors.New("no lease")
		e.Client = e.clientWith(sourceFunc(func(ctx context.Context) (sqltype.ID, error) {
			defer cancel(outage)
			return first, context.Cause(ctx)
		}))
		err := e.Parent.CreateBulk(e.parent("a"), e.parent("b")).Exec(ctx)
		is(t, err, outage)
		mentions(t, err, "create Parent")
		equal(t, "rows", e.Parent.Query().CountX(t.Context()), 0)
	}},
	{"a hook installed twice uses one ID", func(t *testing.T, e env) {
		e.Use(entid.Hook(firntest.NewCounter(1)))
		equal(t, "key", e.parent("a").SaveX(t.Context()).ID, first)
	}},
	{"a key declared as Int64", func(t *testing.T, e env) {
		mentions(t, e.Ticket.CreateBulk(e.Ticket.Create(), e.Ticket.Create()).Exec(t.Context()), "entid.Mixin")
		equal(t, "rows", e.Ticket.Query().CountX(t.Context()), 0)
	}},
	{"an edge added past an edge schema's own key", func(t *testing.T, e env) {
		ctx := t.Context()
		team := e.Team.Create().SaveX(ctx)
		mentions(t, e.member("a").AddTeams(team).Exec(ctx), "edge schema")
		mentions(t, e.Member.CreateBulk(e.member("a").AddTeams(team)).Exec(ctx), "edge schema")
		equal(t, "members", e.Member.Query().CountX(ctx), 0)
		mentions(t, e.member("a").SaveX(ctx).Update().AddTeams(team).Exec(ctx), "edge schema")
		equal(t, "seats", e.Seat.Query().CountX(ctx), 0)
	}},
}
