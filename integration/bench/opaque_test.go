package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/firnid/firn/sqltype"
)

// These have the shape of Ent's entities: pointers, omitempty and types that
// refer to each other, inside the envelope of an API's reply.
type (
	page[T any] struct {
		Data  []*T `json:"data"`
		Total int  `json:"total"`
	}
	plainUser struct {
		ID      sqltype.ID `json:"id,omitempty"`
		Name    string     `json:"name,omitempty"`
		Created time.Time  `json:"created"`
		Edges   struct {
			Orders []*plainOrder `json:"orders,omitempty"`
		} `json:"edges"`
	}
	plainOrder struct {
		ID     sqltype.ID     `json:"id,omitempty"`
		Coupon sqltype.NullID `json:"coupon"`
		Item   string         `json:"item,omitempty"`
		Edges  struct {
			User *plainUser `json:"user,omitempty"`
		} `json:"edges"`
	}
	opaqueUser struct {
		ID      sqltype.ID `json:"-" opaque:"id,kind=user,omitempty"`
		Name    string     `json:"name,omitempty"`
		Created time.Time  `json:"created"`
		Edges   struct {
			Orders []*opaqueOrder `json:"orders,omitempty"`
		} `json:"edges"`
	}
	opaqueOrder struct {
		ID     sqltype.ID     `json:"-" opaque:"id,kind=order,omitempty"`
		Coupon sqltype.NullID `json:"-" opaque:"coupon,kind=coupon"`
		Item   string         `json:"item,omitempty"`
		Edges  struct {
			User *opaqueUser `json:"user,omitempty"`
		} `json:"edges"`
	}
)

// eachEntityCase runs op on pages of users who have three orders each.
func eachEntityCase(b *testing.B, op func(jsonCase, []byte) error) {
	codec, created := benchCodec(b), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, n := range []int{1, 1000} {
		plain, hidden := page[plainUser]{Total: n}, page[opaqueUser]{Total: n}
		for _, row := range jsonRows[sqltype.ID](n) {
			p, h := &plainUser{ID: row.UserID, Name: "Ada", Created: created}, &opaqueUser{ID: row.UserID, Name: "Ada", Created: created}
			for i := range sqltype.ID(3) {
				coupon := sqltype.NullID{ID: row.ID - i, Valid: i == 0}
				p.Edges.Orders = append(p.Edges.Orders, &plainOrder{ID: row.ID + i, Coupon: coupon, Item: row.Item})
				h.Edges.Orders = append(h.Edges.Orders, &opaqueOrder{ID: row.ID + i, Coupon: coupon, Item: row.Item})
			}
			plain.Data, hidden.Data = append(plain.Data, p), append(hidden.Data, h)
		}
		runJSONCases(b, fmt.Sprint("users=", n), op,
			newJSONCase("firn", plain, json.Marshal, json.Unmarshal),
			newJSONCase("firn-opaque", hidden, codec.Marshal, codec.Unmarshal))
	}
}

func BenchmarkEntityJSONMarshal(b *testing.B)   { eachEntityCase(b, encodeCase) }
func BenchmarkEntityJSONUnmarshal(b *testing.B) { eachEntityCase(b, decodeCase) }
