package entid_test

import (
	"bytes"
	"encoding/gob"
	"strings"
	"testing"

	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/migrate"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// This follows the manual on a table that Ent made for its own int key.
func TestAnExistingTableTakesIntegerKeysAsItIs(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		ctx, db := t.Context(), d.Open(t)
		drv := entsql.OpenDB(enttest.Dialect(d.Kind), db)
		accounts := func() []*schema.Table {
			tables, err := schema.CopyTables([]*schema.Table{migrate.AccountsTable})
			is(t, err, nil)
			return tables
		}
		old := accounts()
		old[0].Columns[0].Increment, old[0].Columns[0].SchemaType = true, nil
		is(t, migrate.Create(ctx, migrate.NewSchema(drv), old), nil)
		testdb.Exec(t, db, "INSERT INTO accounts (name) VALUES ('old')")

		ids, err := assigner.Open(ctx, db, assigner.WithLayout(snowflake.JavaScriptSafe()))
		if err != nil {
			t.Fatal(err)
		}
		defer ids.Close()

		client := ent.NewClient(ent.Driver(drv))
		client.Use(entid.Hook(ids))

		if d.Kind == testdb.Postgres {
			mentions(t, migrate.Create(ctx, client.Schema, accounts()), "expect IDENTITY")
			is(t, migrate.Create(ctx, client.Schema, accounts(), schema.WithSkipChanges(schema.ModifyColumn|schema.DropColumn|schema.DropIndex)), nil)
			testdb.Exec(t, db, "ALTER TABLE accounts ALTER COLUMN id DROP IDENTITY")
		}
		var changes strings.Builder
		is(t, migrate.Create(ctx, migrate.NewSchema(&schema.WriteDriver{Driver: drv, Writer: &changes}), accounts()), nil)
		equal(t, "migration", withoutPragmas(&changes), "")

		e := env{Client: client}
		equal(t, "old key", e.account("old").OnConflictColumns("name").UpdateNewValues().IDX(ctx), 1)
		if key := e.account("new").SaveX(ctx).ID; key < 1<<32 || key >= 1<<53 {
			t.Errorf("new key = %d", key)
		}
	})
}

func TestAGobSessionKeepsHoldingAnInt(t *testing.T) {
	user, session := ent.Parent{ID: first}, struct{ Values map[any]any }{map[any]any{}}
	session.Values["user_id"] = int(user.ID)

	var cookie bytes.Buffer
	is(t, gob.NewEncoder(&cookie).Encode(session.Values), nil)
	clear(session.Values)
	is(t, gob.NewDecoder(&cookie).Decode(&session.Values), nil)

	stored, ok := session.Values["user_id"].(int)
	userID := sqltype.ID(stored)
	equal(t, "is an int", ok, true)
	equal(t, "key", userID, user.ID)
}
