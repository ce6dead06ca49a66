// Package schema has two nodes with prefixed keys of different types.
package schema

import (
	"entgo.io/contrib/entgql"
	"entgo.io/ent"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/entgql/shop/keys"
)

// A User has orders.
type User struct{ ent.Schema }

// Mixin of the User.
func (User) Mixin() []ent.Mixin { return []ent.Mixin{entid.MixinOf[keys.UserID]{}} }

// Edges of the User.
func (User) Edges() []ent.Edge {
	return []ent.Edge{edge.To("orders", Order.Type).Annotations(entgql.RelayConnection())}
}

// An Order belongs to a user.
type Order struct{ ent.Schema }

// Mixin of the Order.
func (Order) Mixin() []ent.Mixin { return []ent.Mixin{entid.MixinOf[keys.OrderID]{}} }

// Fields of the Order.
func (Order) Fields() []ent.Field { return []ent.Field{entid.FieldOf[keys.UserID]("user_id")} }

// Edges of the Order.
func (Order) Edges() []ent.Edge {
	return []ent.Edge{edge.From("user", User.Type).Ref("orders").Field("user_id").Unique().Required()}
}

// Annotations of the Order.
func (Order) Annotations() []schema.Annotation {
	return []schema.Annotation{entgql.RelayConnection(), entgql.QueryField()}
}
