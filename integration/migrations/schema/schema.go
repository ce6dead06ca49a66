// Package schema is the Ent example as it was before Firn, with Ent's integer keys.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"
)

// User places orders.
type User struct{ ent.Schema }

// Fields of the User.
func (User) Fields() []ent.Field { return []ent.Field{field.String("name")} }

// Edges of the User.
func (User) Edges() []ent.Edge { return []ent.Edge{edge.To("orders", Order.Type)} }

// Order belongs to a user.
type Order struct{ ent.Schema }

// Fields of the Order.
func (Order) Fields() []ent.Field { return []ent.Field{field.Int("user_id"), field.String("item")} }

// Edges of the Order.
func (Order) Edges() []ent.Edge {
	return []ent.Edge{edge.From("user", User.Type).Ref("orders").Field("user_id").Unique().Required()}
}
