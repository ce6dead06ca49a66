package schema

import (
	"context"

	"entgo.io/ent"
	"entgo.io/ent/dialect"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/sqltype"
)

// misleadingFields can be mistaken for the key, or hide where it is in a statement.
func misleadingFields() []ent.Field {
	return []ent.Field{
		field.String("name").Unique(),
		field.Int("age").Optional(),
		field.String("area").GoType(keys.Shape("")).Optional(),
		field.Other("former", new(sqltype.ID)).Optional().
			SchemaType(map[string]string{dialect.MySQL: "bigint", dialect.Postgres: "bigint", dialect.SQLite: "bigint"}),
	}
}

// Account has a plain integer key.
type Account struct{ ent.Schema }

// Mixin of the Account.
func (Account) Mixin() []ent.Mixin { return []ent.Mixin{entid.IntMixin{}} }

// Fields of the Account.
func (Account) Fields() []ent.Field { return misleadingFields() }

// Edges of the Account.
func (Account) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("children", Child.Type).StorageKey(edge.Column("account_id")),
		edge.To("teams", Team.Type).StorageKey(edge.Columns("owner_id", "team_id")),
		edge.To("members", Member.Type).Through("grants", Grant.Type),
	}
}

// Place has a typed key in a column of another name.
type Place struct{ ent.Schema }

// Fields of the Place.
func (Place) Fields() []ent.Field {
	return append(misleadingFields(), entid.FieldOf[keys.PlaceID]("id").StorageKey("oid"))
}

// Edges of the Place.
func (Place) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("children", Child.Type).StorageKey(edge.Column("place_id")),
		edge.To("teams", Team.Type).StorageKey(edge.Columns("owner_id", "team_id")),
	}
}

// Grant is an edge schema whose key is an unsigned integer, and a string in JSON.
type Grant struct{ ent.Schema }

// Fields of the Grant.
func (Grant) Fields() []ent.Field {
	return []ent.Field{
		entid.IntKey[uint64]().StorageKey("number").StructTag(`json:"id,string"`),
		field.Int("account_id"),
		entid.FieldOf[keys.MemberID]("member_id"),
	}
}

// Edges of the Grant.
func (Grant) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("account", Account.Type).Field("account_id").Unique().Required(),
		edge.To("member", Member.Type).Field("member_id").Unique().Required(),
	}
}

// Badge has a hook of its own. Its key is a string in JSON, but a number in an edge field.
type Badge struct{ ent.Schema }

// Fields of the Badge.
func (Badge) Fields() []ent.Field {
	return []ent.Field{
		entid.IntKey[uint64]().StructTag(`json:"id,string"`),
		field.String("name").Unique(),
		field.Uint64("points").Optional(),
		field.Uint64("grant_id").Optional().StructTag(`json:"grant_id,string"`),
		field.Uint64("replaces").Optional().Nillable().StructTag(`json:"previousId"`),
	}
}

// Edges of the Badge.
func (Badge) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("grant", Grant.Type).Field("grant_id").Unique(),
		edge.To("newer", Badge.Type).From("older_badge").Field("replaces").Unique(),
	}
}

// Hooks of the Badge.
func (Badge) Hooks() []ent.Hook { return []ent.Hook{Audit} }

// Auditor is the context key of a func(ent.Mutation, ent.Value) that Audit calls.
type Auditor struct{}

// Audit is a hook that reports each write after it has succeeded.
func Audit(next ent.Mutator) ent.Mutator {
	return ent.MutateFunc(func(ctx context.Context, m ent.Mutation) (ent.Value, error) {
		value, err := next.Mutate(ctx, m)
		if report, ok := ctx.Value(Auditor{}).(func(ent.Mutation, ent.Value)); ok && err == nil {
			report(m, value)
		}
		return value, err
	})
}
