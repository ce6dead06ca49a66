// Package keys holds the types that both the schemas and the generated code import.
package keys

import (
	"io"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/sqltype"
)

// MemberID is the key of a member, and of nothing else.
type MemberID struct{ sqltype.ID }

// MarshalGQL is spelled out because gqlgen does not see promoted methods.
func (id MemberID) MarshalGQL(w io.Writer) { id.ID.MarshalGQL(w) }

// UnmarshalGQL is spelled out for the same reason.
func (id *MemberID) UnmarshalGQL(v any) error { return id.ID.UnmarshalGQL(v) }

// PlaceID is a key whose field and column have different names.
type PlaceID struct {
	sqltype.Base58ID `sql:"oid"`
}

// A Shape is a value that a statement passes to a function, as spatial fields are.
type Shape string

// FormatParam implements [entsql.ParamFormatter]. Where the server has no spatial
// functions, the expression holds text that looks like the rest of an upsert.
func (Shape) FormatParam(placeholder string, info *entsql.StmtInfo) string {
	if info.Dialect == dialect.MySQL {
		return "ST_AsText(ST_GeomFromText(" + placeholder + ", 0))"
	}
	return "COALESCE(CAST(" + placeholder + " AS TEXT), '), (?, $9) ON CONFLICT (''id'') DO NOTHING')"
}
