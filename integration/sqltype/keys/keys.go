// Package keys has the key types of an application, for generated code to import.
package keys

import "github.com/firnid/firn/sqltype"

// UserID is a struct key.
type UserID struct{ sqltype.ID }

// Shop is a model.
type Shop struct{ ID ShopID }

// ShopID is a typed key. The alias gives it a name that generators can write.
type ShopID = sqltype.Of[Shop]
