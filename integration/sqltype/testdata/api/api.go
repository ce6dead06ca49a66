// Package api is the input for swag.
//
// @title   Orders
// @version 1
package api

import "github.com/firnid/firn/sqltype"

type Order struct {
	ID     sqltype.ID        `json:"id"`
	Parent *sqltype.ID       `json:"parent"`
	Coupon sqltype.NullID    `json:"coupon"`
	Short  sqltype.Base58ID  `json:"short"`
	Tags   []sqltype.ID      `json:"tags"`
	Typed  sqltype.Of[Order] `json:"typed" swaggertype:"string"`
	Owner  UserID            `json:"owner" swaggertype:"string"`
}

type UserID struct{ sqltype.ID }

// @Success 200 {object} Order
// @Router  /order [get]
func GetOrder() {}
