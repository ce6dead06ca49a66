package enttest_test

import (
	"testing"

	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqlgraph"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/enttest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// This makes the calls that a client generated from Field("id").StorageKey("oid") does.
func TestAnUpsertKeepsAKeyWhoseColumnHasAnotherName(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE pets (age BIGINT, name VARCHAR(8) UNIQUE, oid BIGINT PRIMARY KEY)")
		driver := entid.OpenDB(enttest.Dialect(d.Kind), db)
		pet := func(key sqltype.ID, name string) *sqlgraph.CreateSpec {
			spec := sqlgraph.NewCreateSpec("pets", sqlgraph.NewFieldSpec("oid", field.TypeOther))
			spec.ID.Value = &key
			spec.SetField("name", field.TypeString, name)
			spec.OnConflict = []entsql.ConflictOption{entsql.ConflictColumns("name"), entsql.ResolveWithNewValues()}
			return spec
		}
		is(t, sqlgraph.CreateNode(t.Context(), driver, pet(first, "a")), nil)
		again := pet(first+1, "a")
		is(t, sqlgraph.CreateNode(t.Context(), driver, again), nil)
		equal(t, "the reported key", *again.ID.Value.(*sqltype.ID), first)

		// The first row has no age, so its NULL is not among the arguments.
		aged := pet(first+3, "b")
		aged.SetField("age", field.TypeInt, 3)
		is(t, sqlgraph.BatchCreate(t.Context(), driver, &sqlgraph.BatchCreateSpec{
			Nodes: []*sqlgraph.CreateSpec{pet(first+2, "a"), aged}, OnConflict: aged.OnConflict,
		}), nil)
		var stored sqltype.ID
		is(t, db.QueryRow("SELECT oid FROM pets WHERE name = 'a'").Scan(&stored), nil)
		equal(t, "the stored key", stored, first)
	})
}
