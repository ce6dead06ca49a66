package schema

import (
	"context"

	"entgo.io/ent"
	"entgo.io/ent/privacy"
	"entgo.io/ent/schema"
	"entgo.io/ent/schema/edge"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/sqltype"
)

// Member has a typed key, and edges that have no field.
type Member struct{ ent.Schema }

// Mixin of the Member.
func (Member) Mixin() []ent.Mixin { return []ent.Mixin{entid.MixinOf[keys.MemberID]{}} }

// Fields of the Member.
func (Member) Fields() []ent.Field { return []ent.Field{field.String("name").Unique()} }

// Edges of the Member.
func (Member) Edges() []ent.Edge {
	return []ent.Edge{
		edge.To("spouse", Member.Type).Unique(),
		edge.To("friends", Member.Type),
		edge.To("locker", Locker.Type).Unique(),
		edge.To("teams", Team.Type).Through("seats", Seat.Type),
		edge.To("favourites", Team.Type).Through("likes", Like.Type),
		edge.From("accounts", Account.Type).Ref("members"),
	}
}

// Team has a Base58 key and a privacy rule.
type Team struct{ ent.Schema }

// Mixin of the Team.
func (Team) Mixin() []ent.Mixin { return []ent.Mixin{entid.MixinOf[sqltype.Base58ID]{}} }

// Edges of the Team.
func (Team) Edges() []ent.Edge {
	return []ent.Edge{
		edge.From("members", Member.Type).Ref("teams").Through("seats", Seat.Type),
		edge.From("fans", Member.Type).Ref("favourites").Through("likes", Like.Type),
		edge.From("accounts", Account.Type).Ref("teams"),
		edge.From("places", Place.Type).Ref("teams"),
	}
}

// Policy of the Team.
func (Team) Policy() ent.Policy {
	return privacy.Policy{Mutation: privacy.MutationPolicy{privacy.MutationRuleFunc(denyBanned)}}
}

// Banned is the context key of a team key that may not be written.
type Banned struct{}

func denyBanned(ctx context.Context, m ent.Mutation) error {
	if id, _ := m.(interface {
		ID() (sqltype.Base58ID, bool)
	}).ID(); id == ctx.Value(Banned{}) {
		return privacy.Deny
	}
	return privacy.Skip
}

// Seat is an edge schema with a key of its own, and required edge fields.
type Seat struct{ ent.Schema }

// Fields of the Seat.
func (Seat) Fields() []ent.Field {
	return append(linkFields(), entid.Field("id").Comment("Declared without the mixin."))
}

// Edges of the Seat.
func (Seat) Edges() []ent.Edge { return linkEdges() }

// Like is an edge schema with a composite key.
type Like struct{ ent.Schema }

// Annotations of the Like.
func (Like) Annotations() []schema.Annotation {
	return []schema.Annotation{field.ID("member_id", "team_id")}
}

// Fields of the Like.
func (Like) Fields() []ent.Field { return linkFields() }

// Edges of the Like.
func (Like) Edges() []ent.Edge { return linkEdges() }

func linkFields() []ent.Field {
	return []ent.Field{
		entid.FieldOf[keys.MemberID]("member_id").Immutable(),
		entid.FieldOf[sqltype.Base58ID]("team_id").Immutable(),
	}
}

func linkEdges() []ent.Edge {
	return []ent.Edge{
		edge.To("member", Member.Type).Field("member_id").Unique().Required().Immutable(),
		edge.To("team", Team.Type).Field("team_id").Unique().Required().Immutable(),
	}
}

// Locker keeps Ent's auto-increment key.
type Locker struct{ ent.Schema }

// Fields of the Locker.
func (Locker) Fields() []ent.Field { return []ent.Field{field.Int64("id")} }

// Edges of the Locker.
func (Locker) Edges() []ent.Edge {
	return []ent.Edge{edge.From("owner", Member.Type).Ref("locker").Unique()}
}

// Ticket makes a mistake: Firn's type in a numeric field.
type Ticket struct{ ent.Schema }

// Fields of the Ticket.
func (Ticket) Fields() []ent.Field { return []ent.Field{field.Int64("id").GoType(sqltype.ID(0))} }
