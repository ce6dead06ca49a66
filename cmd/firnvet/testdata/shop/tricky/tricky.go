// Package tricky has the code around which a change of type must still compile,
// and must behave as before.
package tricky

import (
	"example.com/other"
	"example.com/other/sessions"
	"github.com/gin-gonic/gin"

	"shop/model"
)

const admin uint = 1

type (
	idSet        map[uint]bool
	list[T any]  struct{ items []T }
	hasID        interface{ GetID() uint }
	account      struct{ user model.User }
	visitor      func(id uint, depth int)
	notification struct {
		Users []uint `json:"users"`
	}
)

func (a account) GetID() uint { return a.user.ID }
func (a account) Owner() uint { return a.user.ID }
func (l *list[T]) add(v T)    { l.items = append(l.items, v) }
func pointer[T any](v T) *T   { return &v }
func clamp(n uint) uint       { return min(n, 100) }

func conversions(c *gin.Context, u model.User, shards, size uint) {
	other.Notify(u.ID)
	other.Check(account{u})
	c.Set("user", u.ID)
	u.ID = c.MustGet("user").(uint)

	_ = u.ID == admin || u.ID%shards == 0 || u.ID > 0
	_, _ = clamp(u.ID), clamp(size)
	next := uint(0)
	for range 3 {
		next++
		u.ID = next
	}
	last := 0
	last = int(u.ID)
	_ = last
}

func containers(u model.User, v any, visit visitor) model.Order {
	seen := idSet{u.ID: true}
	for id := range seen {
		visit(id, 1)
	}
	var ids list[uint]
	ids.add(v.(hasID).GetID())
	other.Equal([]uint{1}, ids.items)
	switch u.ID {
	case admin, 2:
	}
	_ = struct{ A, B uint }{u.ID, 0}
	if len(seen) == 0 {
		return model.Order{Coupon: pointer(uint(1))}
	}
	return model.Order{Coupon: &u.ID}
}

func asserted(u model.User) uint {
	values := map[string]any{"user": u.ID}
	return values["user"].(uint)
}

func stuck(u model.User) notification {
	n := notification{Users: []uint{u.ID}}
	other.NotifyAll(n.Users)
	return n
}

func login(s *sessions.Session, u model.User) { s.Values["user"] = u.ID }

func isUser(v any, u model.User) bool { return v == u.ID }

type (
	table[Row any]  struct{}
	users           struct{ table[model.User] }
	finder[Row any] interface{ find(id uint) Row }
	orders          struct{}
)

func (table[Row]) find(id uint) (row Row) { return row }
func (orders) find(uint) (o model.Order)  { return o }

func generics(u model.User) {
	var f interface{ find(uint) model.User } = users{}
	f.find(u.ID)
	finder[model.Order](orders{}).find(u.ID)
}

func hasCoupon(o model.Order, want *uint) bool { return other.Equal(want, o.Coupon) }
