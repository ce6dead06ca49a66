// Package schema has one entity for each way of declaring a key, and every kind of edge.
package schema

import (
	"entgo.io/ent"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
)

// Parent and Child are the plain pair: Firn's keys and nothing else.
type Parent struct{ ent.Schema }

// Mixin of the Parent.
func (Parent) Mixin() []ent.Mixin { return []ent.Mixin{entid.Mixin{}} }

// Fields of the Parent.
func (Parent) Fields() []ent.Field {
	return []ent.Field{field.String("name").Unique(), field.Int("age").Optional()}
}

// Edges of the Parent.
func (Parent) Edges() []ent.Edge { return []ent.Edge{edge.To("children", Child.Type)} }

// Child has a nullable edge field.
type Child struct{ ent.Schema }

// Mixin of the Child.
func (Child) Mixin() []ent.Mixin { return []ent.Mixin{entid.Mixin{}} }

// Fields of the Child.
func (Child) Fields() []ent.Field {
	return []ent.Field{
		field.String("name"),
		entid.Field("parent_id").Optional().Nillable(),
	}
}

// Edges of the Child.
func (Child) Edges() []ent.Edge {
	return []ent.Edge{edge.From("parent", Parent.Type).Ref("children").Field("parent_id").Unique()}
}
