// Package keys holds a typed ID, where both the schemas and the generated code can import it.
package keys

import "github.com/firnid/firn/sqltype"

// MemberID is the key of a member, and of nothing else.
type MemberID struct{ sqltype.ID }
