// Package keys has the prefixed keys of the shop.
package keys

import (
	"context"
	"fmt"
	"io"

	"github.com/firnid/firn/sqltype"
)

// OrderID is the key of an order.
type OrderID struct {
	sqltype.Of[OrderID] `sql:"id"`
}

// IDPrefix makes the key ord_5y1m1WcGsCW as text.
func (OrderID) IDPrefix() string { return "ord" }

// MarshalGQL writes the bare number, since entgql passes it from a cursor to SQL.
func (id OrderID) MarshalGQL(w io.Writer) { fmt.Fprint(w, id) }

// MarshalGQLContext is what gqlgen prefers, and so what clients see.
func (id OrderID) MarshalGQLContext(_ context.Context, w io.Writer) error {
	id.Of.MarshalGQL(w)
	return nil
}

// UnmarshalGQLContext reads a client's ID.
func (id *OrderID) UnmarshalGQLContext(_ context.Context, v any) error { return id.UnmarshalGQL(v) }

// UserID is the key of a user, with the same methods.
type UserID struct {
	sqltype.Of[UserID] `sql:"id"`
}

// IDPrefix is like [OrderID.IDPrefix].
func (UserID) IDPrefix() string { return "usr" }

// MarshalGQL is like [OrderID.MarshalGQL].
func (id UserID) MarshalGQL(w io.Writer) { fmt.Fprint(w, id) }

// MarshalGQLContext is like [OrderID.MarshalGQLContext].
func (id UserID) MarshalGQLContext(_ context.Context, w io.Writer) error {
	id.Of.MarshalGQL(w)
	return nil
}

// UnmarshalGQLContext is like [OrderID.UnmarshalGQLContext].
func (id *UserID) UnmarshalGQLContext(_ context.Context, v any) error { return id.UnmarshalGQL(v) }
