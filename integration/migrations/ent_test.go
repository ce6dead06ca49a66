package migrations

import (
	"strings"
	"testing"

	"ariga.io/atlas/sql/migrate"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/examples/ent/ent"
	newtables "github.com/firnid/firn/examples/ent/ent/migrate"
	"github.com/firnid/firn/integration/generated/oldent"
	oldtables "github.com/firnid/firn/integration/generated/oldent/migrate"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

var keepColumns = schema.WithSkipChanges(schema.ModifyColumn | schema.DropColumn | schema.DropIndex)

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

		connect := func() *ent.Client { return ent.NewClient(ent.Driver(entsql.OpenDB(dialect, s.database.Open(s)))) }
		s.reachSnowflakes(old, func(ids sqltype.Source) writer {
			client := connect()
			// The old release can still start, and so can the new one.
			must(s.T, before.Schema.Create(ctx, keepColumns))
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
		})

		must(s.T, connect().Schema.Create(ctx))
		var pending strings.Builder
		must(s.T, connect().Schema.WriteTo(ctx, &pending))
		if strings.Contains(pending.String(), "ALTER") {
			s.Errorf("Ent would still change the schema:\n%s", &pending)
		}
	})
}

func TestEntsVersionedMigrationsGoOnAfterOneByHand(t *testing.T) {
	each(t, []testdb.Kind{testdb.Postgres}, func(s *shop) {
		dir := new(migrate.MemDir)
		diff := func(tables []*schema.Table) error {
			dev := entsql.OpenDB("postgres", testdb.New(s, testdb.Postgres).Open(s))
			m, err := schema.NewMigrate(dev, schema.WithDir(dir), schema.WithMigrationMode(schema.ModeReplay), schema.WithFormatter(migrate.DefaultFormatter))
			must(s.T, err)
			return m.NamedDiff(s.Context(), "changes", tables...)
		}
		applyFrom := func(first int) {
			files, err := dir.Files()
			must(s.T, err)
			for _, file := range files[first:] {
				testdb.Exec(s, s.db, string(file.Bytes()))
			}
		}
		must(s.T, diff(oldtables.Tables))
		applyFrom(0)
		s.script("before")
		if err := diff(newtables.Tables); err == nil || !strings.Contains(err.Error(), "expect IDENTITY") {
			s.Errorf("got %v, want the error that the manual quotes", err)
		}

		must(s.T, dir.WriteFile("99999999999999_by_hand.sql", []byte("ALTER TABLE users ALTER id DROP IDENTITY IF EXISTS;\nALTER TABLE orders ALTER id DROP IDENTITY IF EXISTS;\n")))
		sum, err := dir.Checksum()
		must(s.T, err)
		must(s.T, migrate.WriteSumFile(dir, sum))
		must(s.T, diff(newtables.Tables))
		applyFrom(1)
		s.isReady()
	})
}
