// Package entid gives Ent entities keys from a [sqltype.Source].
//
// List [Mixin] in each schema, declare edge fields with [Field], open the
// client with [OpenDB], and install [Hook] on it:
//
//	client := ent.NewClient(ent.Driver(entid.OpenDB(dialect.Postgres, db)))
//	client.Use(entid.Hook(ids))
package entid

import (
	"database/sql/driver"
	"unsafe"

	"github.com/firnid/firn/sqltype"
)

// Key lists the Go types that a key can have: Firn's two, and typed IDs that
// embed one of them, such as
//
//	type UserID struct{ sqltype.ID }
type Key interface {
	sqltype.ID | sqltype.Base58ID | ~struct{ sqltype.ID } | ~struct{ sqltype.Base58ID }
	driver.Valuer
}

// keyOf converts an ID without allocating. Every Key is one int64 in memory,
// but no Go conversion covers both the integers and the structs.
func keyOf[K Key](id sqltype.ID) K { return *(*K)(unsafe.Pointer(&id)) }
