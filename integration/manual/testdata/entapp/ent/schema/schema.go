package schema

import (
	"entgo.io/ent"

	"github.com/firnid/firn/entid"
)

type User struct{ ent.Schema }

func (User) Mixin() []ent.Mixin { return []ent.Mixin{entid.Mixin{}} }

type Order struct{ ent.Schema }

func (Order) Mixin() []ent.Mixin { return []ent.Mixin{entid.IntMixin{}} }

type Note struct{ ent.Schema }
