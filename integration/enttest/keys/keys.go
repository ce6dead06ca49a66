// Package keys holds a typed ID, where both the schemas and the generated code can import it.
package keys

import (
	"io"

	"github.com/firnid/firn/sqltype"
)

// MemberID is the key of a member, and of nothing else.
type MemberID struct{ sqltype.ID }

// MarshalGQL is spelled out because gqlgen does not see promoted methods.
func (id MemberID) MarshalGQL(w io.Writer) { id.ID.MarshalGQL(w) }

// UnmarshalGQL is spelled out for the same reason.
func (id *MemberID) UnmarshalGQL(v any) error { return id.ID.UnmarshalGQL(v) }
