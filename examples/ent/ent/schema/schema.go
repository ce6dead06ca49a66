// Package schema describes users and their orders.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
)

// User places orders.
type User struct{ ent.Schema }

// Mixin gives the user a key.
func (User) Mixin() []ent.Mixin { return []ent.Mixin{entid.Mixin{}} }

// Fields of the User.
func (User) Fields() []ent.Field { return []ent.Field{field.String("name")} }

// Edges of the User.
func (User) Edges() []ent.Edge { return []ent.Edge{edge.To("orders", Order.Type)} }

// Order belongs to a user.
type Order struct{ ent.Schema }

// Mixin gives the order a key.
func (Order) Mixin() []ent.Mixin { return []ent.Mixin{entid.Mixin{}} }

// Fields of the Order.
func (Order) Fields() []ent.Field {
	return []ent.Field{entid.Field("user_id"), field.String("item")}
}

// Edges of the Order.
func (Order) Edges() []ent.Edge {
	return []ent.Edge{edge.From("user", User.Type).Ref("orders").Field("user_id").Unique().Required()}
}
