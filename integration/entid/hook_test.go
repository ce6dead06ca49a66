package entid_test

import (
	"context"
	"fmt"
	"maps"
	"testing"

	entgo "entgo.io/ent"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/integration/entid/schema"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/hook"
	"github.com/firnid/firn/integration/internal/testdb"
)

var hookCases = []testCase{
	{"a schema hook sees the stored keys of a bulk upsert", func(t *testing.T, e env) {
		checkAudits(t, e, "badges", "id", func(ctx context.Context, names []string, opts []entsql.ConflictOption) error {
			return e.Badge.MapCreateBulk(names, func(c *ent.BadgeCreate, i int) { c.SetName(names[i]) }).OnConflict(opts...).Exec(ctx)
		})
	}},
	{"a client's hook sees the stored keys of a bulk upsert, before or after Firn's", func(t *testing.T, e env) {
		firn := entid.HookOf[keys.PlaceID](firntest.NewCounter(first))
		for _, hooks := range [][]ent.Hook{{firn, schema.Audit}, {schema.Audit, firn}, {newContext, firn, hook.On(schema.Audit, ent.OpCreate), newContext}} {
			client := e.bareClient()
			client.Use(hooks...)
			checkAudits(t, e, "places", "oid", func(ctx context.Context, names []string, opts []entsql.ConflictOption) error {
				return client.Place.MapCreateBulk(names, func(c *ent.PlaceCreate, i int) { c.SetName(names[i]) }).OnConflict(opts...).Exec(ctx)
			})
		}
	}},
	{"a bulk upsert runs with a hook that only counts", func(t *testing.T, e env) {
		count := 0
		e.Use(after(func(context.Context, ent.Mutation) { count++ }))
		rows := upsertParents(t, e, e.parent("a"), e.parent("b"))
		equal(t, "count", count, 2)
		equal(t, "key", rows[0].ID, e.keyOf(t.Context(), "a"))
	}},
	{"keys and edges are right when a hook replaces the context", func(t *testing.T, e env) {
		ctx := t.Context()
		e.Use(newContext)
		x := e.child("x").SaveX(ctx)
		rows := e.Account.CreateBulk(e.account("a"), e.account("b").AddChildren(x)).SaveX(ctx)
		equal(t, "child", rows[1].QueryChildren().OnlyIDX(ctx), x.ID)
		equal(t, "integer key", e.account("a").OnConflict(replaceAll...).IDX(ctx), rows[0].ID)

		e.parent("a").ExecX(ctx)
		upsertParents(t, e, e.parent("b").AddChildren(x), e.parent("a"))
		equal(t, "links", e.links(ctx), "x:b")

		// These two keys are not in a column named id.
		equal(t, "place", e.place("a").SaveX(ctx).ID, e.place("a").OnConflict(replaceAll...).IDX(ctx))
		grants := e.Grant.CreateBulk(e.Grant.Create().SetAccount(rows[0]).SetMember(e.member("a").SaveX(ctx))).SaveX(ctx)
		equal(t, "grant", grants[0].ID, e.Grant.Query().OnlyIDX(ctx))
	}},
	{"a later hook may set the key, and create rows of other schemas", func(t *testing.T, e env) {
		ctx := t.Context()
		stored, owner := e.account("a").SaveX(ctx), e.member("a").SaveX(ctx)
		e.Account.Use(func(next entgo.Mutator) entgo.Mutator {
			return entgo.MutateFunc(func(ctx context.Context, m entgo.Mutation) (entgo.Value, error) {
				m.(*ent.AccountMutation).SetID(7)
				e.parent("log").OnConflict(replaceAll...).ExecX(ctx)
				lockers := e.Locker.CreateBulk(e.Locker.Create().SetOwner(owner), e.Locker.Create()).SaveX(ctx)
				equal(t, "auto-increment key", lockers[0].ID, owner.QueryLocker().OnlyIDX(ctx))
				e.Locker.Delete().ExecX(ctx)
				return next.Mutate(ctx, m)
			})
		})
		equal(t, "existing row's key", e.account("a").OnConflict(replaceAll...).IDX(ctx), stored.ID)
		equal(t, "new row's key", e.account("b").OnConflict(replaceAll...).IDX(ctx), 7)
	}},
	{"a hook on the first row only sees its new key", func(t *testing.T, e env) {
		e.Use(hook.If(schema.Audit, hook.HasFields("age")))
		var seen any
		ctx := context.WithValue(t.Context(), schema.Auditor{}, func(_ entgo.Mutation, v entgo.Value) { seen = v.(*ent.Parent).ID })
		is(t, e.Parent.CreateBulk(e.parent("a").SetAge(1), e.parent("b")).OnConflict(replaceAll...).Exec(ctx), nil)
		equal[any](t, "key", seen, e.keyOf(ctx, "a"))
	}},
	{"a create inside a hook is not taken for the hook's own row", func(t *testing.T, e env) {
		client := e.bareClient()
		client.Locker.Use(schema.Audit)
		client.Parent.Use(entid.Hook(firntest.NewCounter(first)), func(next ent.Mutator) ent.Mutator {
			return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
				is(t, client.Locker.CreateBulk(client.Locker.Create().SetID(5), client.Locker.Create().SetID(6)).OnConflictColumns("id").Ignore().Exec(ctx), nil)
				return next.Mutate(ctx, m)
			})
		})
		is(t, client.Parent.Create().SetName("a").Exec(t.Context()), nil)
		equal(t, "lockers", e.Locker.Query().CountX(t.Context()), 2)
	}},
	{"one upsert keeps its stored key while a bulk upsert that sent that key is ending", func(t *testing.T, e env) {
		stored := e.account("a").SaveX(t.Context())
		e.Account.Use(after(func(ctx context.Context, m ent.Mutation) {
			if name, _ := m.Field("name"); name == "last" { // Another goroutine could do this, with no hook.
				equal(t, "key", e.account("a").OnConflict(replaceAll...).IDX(ctx), stored.ID)
			}
		}))
		is(t, e.Account.CreateBulk(e.account("a").SetID(stored.ID), e.account("last")).OnConflictColumns("name").DoNothing().Exec(t.Context()), nil)
	}},
	{"a hook that copies its row to another database does not change the row's key", func(t *testing.T, e env) {
		other := env{Client: enttest.Client(testdb.SQLite, testdb.New(t, testdb.SQLite).Open(t))}
		enttest.Migrate(t, other.Client)
		other.parent("a").SetID(7).ExecX(t.Context())
		e.Use(after(func(ctx context.Context, m ent.Mutation) {
			key, _ := m.(*ent.ParentMutation).ID()
			is(t, other.parent("a").SetID(key).OnConflict(replaceAll...).Exec(ctx), nil)
		}))
		equal(t, "key", e.parent("a").SaveX(t.Context()).ID, first)
	}},
	{"a hook sees the stored key of one upsert", func(t *testing.T, e env) {
		stored := e.parent("a").SaveX(t.Context())
		e.Use(schema.Audit)
		var seen any
		ctx := context.WithValue(t.Context(), schema.Auditor{}, func(_ entgo.Mutation, v entgo.Value) { seen = v.(*ent.Parent).ID })
		is(t, e.parent("a").OnConflict(replaceAll...).Exec(ctx), nil)
		equal[any](t, "key", seen, stored.ID)
	}},
}

// newContext is a hook that passes on nothing of its context but the auditor.
func newContext(next ent.Mutator) ent.Mutator {
	return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
		return next.Mutate(context.WithValue(context.Background(), schema.Auditor{}, ctx.Value(schema.Auditor{})), m)
	})
}

// after returns a hook that calls f after each write.
func after(f func(context.Context, ent.Mutation)) ent.Hook {
	return func(next ent.Mutator) ent.Mutator {
		return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
			defer f(ctx, m)
			return next.Mutate(ctx, m)
		})
	}
}

// checkAudits upserts the rows with the given names, of which the odd ones exist,
// and compares what schema.Audit saw with the table.
func checkAudits(t *testing.T, e env, table, key string, upsert func(context.Context, []string, []entsql.ConflictOption) error) {
	for _, conflict := range []string{"new values", "do nothing"} {
		for _, names := range [][]string{{"1"}, {"1", "2", "3"}, {"2", "1", "3", "4"}} {
			e.empty(t, table)
			is(t, upsert(t.Context(), []string{"1", "3"}, replaceAll), nil)

			seen := map[string]int64{}
			ctx := context.WithValue(t.Context(), schema.Auditor{}, func(m entgo.Mutation, v entgo.Value) {
				switch row := v.(type) {
				case *ent.Badge:
					id, _ := m.(*ent.BadgeMutation).ID()
					equal(t, "mutation's key", id, row.ID)
					seen[row.Name] = int64(row.ID)
				case *ent.Place:
					id, _ := m.(*ent.PlaceMutation).ID()
					equal(t, "mutation's key", id, row.ID)
					seen[row.Name] = int64(row.ID.Base58ID)
				}
			})
			is(t, upsert(ctx, names, conflictActions[conflict](key)), nil)

			unreported := conflict == "do nothing"
			if e.database.Kind.IsMySQL() {
				unreported = len(names) > 1
			}
			want := map[string]int64{}
			for number, stored := range pairs[int64](t, e, "SELECT name, "+key+" FROM "+table) {
				if number%2 == 1 && unreported {
					stored = 0
				}
				if number == 1 || len(names) > 1 {
					want[fmt.Sprint(number)] = stored
				}
			}
			if !maps.Equal(seen, want) {
				t.Errorf("%s of %v: the hook saw %v, want %v", conflict, names, seen, want)
			}
		}
	}
}
