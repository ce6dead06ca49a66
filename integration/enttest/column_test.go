package enttest_test

import (
	"context"
	"testing"

	entgo "entgo.io/ent"
	"entgo.io/ent/dialect/sql/sqlgraph"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/enttest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// petMutation has no struct tag that names its key's column, like a client that
// was generated before keys had one, or whose annotation replaces the tag.
type petMutation struct {
	entgo.Mutation
	id sqltype.ID
}

func (*petMutation) Op() entgo.Op             { return entgo.OpCreate }
func (*petMutation) Type() string             { return "Pet" }
func (m *petMutation) ID() (sqltype.ID, bool) { return m.id, true }
func (m *petMutation) SetID(id sqltype.ID)    { m.id = id }

func TestAnUpsertKeepsAKeyWhoseColumnNoTagNames(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE pets (name VARCHAR(8) UNIQUE, oid BIGINT PRIMARY KEY)")
		driver := entid.OpenDB(enttest.Dialect(d.Kind), db)
		upsert := entid.Hook(firntest.NewCounter(first))(entgo.MutateFunc(func(ctx context.Context, m entgo.Mutation) (entgo.Value, error) {
			spec := sqlgraph.NewCreateSpec("pets", sqlgraph.NewFieldSpec("oid", field.TypeOther))
			spec.ID.Value, spec.OnConflict = &m.(*petMutation).id, replaceAll
			spec.SetField("name", field.TypeString, "a")
			return nil, sqlgraph.CreateNode(ctx, driver, spec)
		}))
		for range 2 {
			var pet petMutation
			_, err := upsert.Mutate(t.Context(), &pet)
			is(t, err, nil)
			equal(t, "the reported key", pet.id, first)
		}
		var stored sqltype.ID
		is(t, db.QueryRow("SELECT oid FROM pets").Scan(&stored), nil)
		equal(t, "the stored key", stored, first)
	})
}
