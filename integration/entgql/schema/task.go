// Package schema is the Ent schema behind the GraphQL tests.
package schema

import (
	"entgo.io/contrib/entgql"
	"entgo.io/ent"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/sqltype"
)

// Task can be ordered by its key, by an edge field and by a Base58 ID.
type Task struct{ ent.Schema }

// Fields of the Task.
func (Task) Fields() []ent.Field {
	return []ent.Field{
		entid.Field("id").Annotations(entgql.OrderField("ID")),
		entid.Field("parent_id").Optional().Annotations(entgql.OrderField("PARENT")),
		entid.FieldOf[sqltype.Base58ID]("ticket").Optional().Annotations(entgql.Type("Base58ID"), entgql.OrderField("TICKET")),
		field.String("title").Annotations(entgql.OrderField("TITLE")),
	}
}

// Edges of the Task.
func (Task) Edges() []ent.Edge {
	return []ent.Edge{edge.To("children", Task.Type).From("parent").Field("parent_id").Unique()}
}

// Annotations of the Task.
func (Task) Annotations() []schema.Annotation {
	return []schema.Annotation{entgql.RelayConnection(), entgql.QueryField(), entgql.Mutations(entgql.MutationCreate())}
}
