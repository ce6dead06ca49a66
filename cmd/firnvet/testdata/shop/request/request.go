// Package request imports nothing, so only its importers show what it holds.
package request

type Cancel struct {
	Orders []int `json:"orders"`
	Limit  int   `json:"limit"`
}
