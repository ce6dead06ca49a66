package migrations

import (
	"strings"
	"testing"

	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/examples/ent/ent"
	"github.com/firnid/firn/integration/generated/oldent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestEntMovesToSnowflakesUnderLoad(t *testing.T) {
	each(t, both, func(s *shop) {
		ctx, dialect := s.Context(), string(s.database.Kind)
		before := oldent.NewClient(oldent.Driver(entsql.OpenDB(dialect, s.database.Open(s))))
		must(s.T, before.Schema.Create(ctx))
		old := func(name string) error {
			user, err := before.User.Create().SetName(name).Save(ctx)
			if err != nil {
				return err
			}
			return before.Order.MapCreateBulk([]int{1, 2}, func(c *oldent.OrderCreate, _ int) { c.SetItem(name).SetUser(user) }).Exec(ctx)
		}

		connect := func() *ent.Client { return ent.NewClient(ent.Driver(entid.OpenDB(dialect, s.database.Open(s)))) }
		if s.database.Kind == testdb.Postgres {
			if err := connect().Schema.Create(ctx); err == nil || !strings.Contains(err.Error(), "expect IDENTITY") {
				s.Errorf("got %v, want the error that the manual quotes", err)
			}
		}
		s.reachSnowflakes(old, func(ids sqltype.Source) writer {
			client := connect()
			client.Use(entid.Hook(ids))
			err := client.Schema.Create(ctx, schema.WithSkipChanges(schema.ModifyColumn|schema.DropColumn|schema.DropIndex))
			must(s.T, err)
			return func(name string) error {
				user, err := client.User.Create().SetName(name).Save(ctx)
				if err != nil {
					return err
				}
				return client.Order.MapCreateBulk([]int{1, 2}, func(c *ent.OrderCreate, _ int) { c.SetItem(name).SetUser(user) }).Exec(ctx)
			}
		}, "--drop-sequences")

		var pending strings.Builder
		must(s.T, connect().Schema.WriteTo(ctx, &pending))
		if strings.Contains(pending.String(), "ALTER") {
			s.Errorf("Ent would still change the schema:\n%s", &pending)
		}
	})
}
