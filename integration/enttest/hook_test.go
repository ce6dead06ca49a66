package enttest_test

import (
	"context"
	"fmt"
	"maps"
	"testing"

	entgo "entgo.io/ent"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/enttest"
	"github.com/firnid/firn/integration/enttest/schema"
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
	{"a client's hook sees the stored keys of a bulk upsert", func(t *testing.T, e env) {
		e.Use(schema.Audit, entid.StoredKeys)
		checkAudits(t, e, "places", "oid", func(ctx context.Context, names []string, opts []entsql.ConflictOption) error {
			return e.Place.MapCreateBulk(names, func(c *ent.PlaceCreate, i int) { c.SetName(names[i]) }).OnConflict(opts...).Exec(ctx)
		})
	}},
	{"a bulk upsert does not run if a hook would see its proposed keys", func(t *testing.T, e env) {
		many := make([]*ent.ParentCreate, 100)
		for name, hooks := range map[string][]ent.Hook{
			"last":                  {schema.Audit},
			"after StoredKeys":      {entid.StoredKeys, schema.Audit},
			"on creates":            {hook.On(schema.Audit, ent.OpCreate)},
			"on the first row only": {hook.If(schema.Audit, hook.HasFields("age"))},
		} {
			e := e.through(e.driver)
			e.Use(hooks...)
			for i := range many {
				many[i] = e.parent(fmt.Sprint(name, i))
			}
			many[0].SetAge(1)
			many[1].SetID(7)
			for _, rows := range [][]*ent.ParentCreate{many[:1], many[:2], many} {
				mentions(t, e.Parent.CreateBulk(rows...).OnConflict(replaceAll...).Exec(t.Context()), "entid.StoredKeys")
			}
			equal(t, name+": rows", e.Parent.Query().CountX(t.Context()), 0)
		}
	}},
	{"a hook on the first row only sees its new key", func(t *testing.T, e env) {
		e.Use(hook.If(schema.Audit, hook.HasFields("age")), entid.StoredKeys)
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
		}), entid.StoredKeys)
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
	{"hooks that get no proposed key need no StoredKeys", func(t *testing.T, e env) {
		ctx := t.Context()
		is(t, e.Team.CreateBulk(e.Team.Create(), e.Team.Create()).OnConflictColumns("id").Ignore().Exec(ctx), nil) // a policy

		e.Parent.Use(hook.On(schema.Audit, ent.OpUpdate|ent.OpDelete))
		is(t, e.Parent.CreateBulk(e.parent("a"), e.parent("b")).OnConflict(replaceAll...).Exec(ctx), nil)

		e.Parent.Use(schema.Audit)
		is(t, e.Parent.CreateBulk(e.parent("c").SetID(7), e.parent("d").SetID(8)).OnConflict(replaceAll...).Exec(ctx), nil)
		is(t, e.Parent.CreateBulk(e.parent("e"), e.parent("f")).Exec(ctx), nil)
		var seen any
		audited := context.WithValue(ctx, schema.Auditor{}, func(_ entgo.Mutation, v entgo.Value) { seen = v.(*ent.Parent).ID })
		is(t, e.parent("a").OnConflict(replaceAll...).Exec(audited), nil)
		equal[any](t, "key of one upsert", seen, e.keyOf(ctx, "a"))
	}},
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
