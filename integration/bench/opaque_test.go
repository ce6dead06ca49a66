package bench

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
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
		ID      sqltype.ID `json:"-" opaque:"id,kind=any,omitempty"`
		Name    string     `json:"name,omitempty"`
		Created time.Time  `json:"created"`
		Edges   struct {
			Orders []*opaqueOrder `json:"orders,omitempty"`
		} `json:"edges"`
	}
	opaqueOrder struct {
		ID     sqltype.ID     `json:"-" opaque:"id,kind=any,omitempty"`
		Coupon sqltype.NullID `json:"-" opaque:"coupon,kind=any"`
		Item   string         `json:"item,omitempty"`
		Edges  struct {
			User *opaqueUser `json:"user,omitempty"`
		} `json:"edges"`
	}
)

type (
	plainIDs[T any] struct {
		IDs T `json:"ids"`
	}
	opaqueIDs[T any] struct {
		IDs T `json:"-" opaque:"ids,kind=any"`
	}
	plainComment struct {
		ID      sqltype.ID     `json:"id"`
		Text    string         `json:"text"`
		Replies []plainComment `json:"replies,omitempty"`
	}
	opaqueComment struct {
		ID      sqltype.ID      `json:"-" opaque:"id,kind=any"`
		Text    string          `json:"text"`
		Replies []opaqueComment `json:"replies,omitempty"`
	}
	// A described has free-form JSON beside its IDs.
	described[T any] struct {
		Row   T              `json:"row"`
		Extra map[string]any `json:"extra"`
	}
)

// runShape runs op on a document of each size. Its # is a list of items, in which each $
// is an ID and each @ is the item's number.
func runShape[Plain, Opaque any](b *testing.B, op func(jsonCase, []byte) error, name, document, item string) {
	codec, marks := benchCodec(b), regexp.MustCompile(`\$`)
	for _, n := range []int{1, 100, 10_000} {
		items := make([]string, n)
		for i := range items {
			items[i] = strings.ReplaceAll(item, "@", fmt.Sprint(i))
		}
		write := func(text func(sqltype.ID) string) []byte {
			id := sqltype.ID(2e18)
			return []byte(marks.ReplaceAllStringFunc(strings.Replace(document, "#", strings.Join(items, ","), 1), func(string) string {
				id += 1<<32 - 5
				return `"` + text(id) + `"`
			}))
		}
		var plain Plain
		if err := json.Unmarshal(write(sqltype.ID.String), &plain); err != nil {
			b.Fatal(err)
		}
		var hidden Opaque
		if err := codec.Unmarshal(write(func(id sqltype.ID) string { return codec.Encode("any", id) }), &hidden); err != nil {
			b.Fatal(err)
		}
		runJSONCases(b, fmt.Sprintf("shape=%s/items=%d", name, n), op,
			newJSONCase("firn", plain, json.Marshal, json.Unmarshal),
			newJSONCase("firn-opaque", hidden, codec.Marshal, codec.Unmarshal))
	}
}

func eachShape(b *testing.B, op func(jsonCase, []byte) error) {
	const (
		order   = `{"id":$,"coupon":null,"item":"Crampons"}`
		user    = `{"id":$,"name":"Ada","created":"2026-01-02T03:04:05Z","edges":{"orders":[{"id":$,"coupon":$},` + order + `,` + order + `]}}`
		comment = `{"id":$,"text":"I would take the longer rope.","replies":[`
	)
	runShape[page[plainUser], page[opaqueUser]](b, op, "entities", `{"data":[#]}`, user)
	runShape[plainIDs[[]sqltype.ID], opaqueIDs[[]sqltype.ID]](b, op, "idlist", `{"ids":[#]}`, `$`)
	runShape[plainIDs[map[string]sqltype.ID], opaqueIDs[map[string]sqltype.ID]](b, op, "idmap", `{"ids":{#}}`, `"key@":$`)
	runShape[map[string]plainOrder, map[string]opaqueOrder](b, op, "rowmap", `{#}`, `"key@":`+order)
	runShape[page[plainIDs[sqltype.NullID]], page[opaqueIDs[sqltype.NullID]]](b, op, "nullable", `{"data":[#]}`, `{"ids":$}`)
	runShape[[]plainComment, []opaqueComment](b, op, "tree", `[#]`, strings.Repeat(comment, 5)+strings.Repeat(`]}`, 5))
	runShape[[]described[plainOrder], []described[opaqueOrder]](b, op, "freeform", `[#]`, `{"row":`+order+`,"extra":{"size":@,"colour":"red","tags":["a","b"]}}`)
}

func BenchmarkShapeJSONMarshal(b *testing.B)   { eachShape(b, encodeCase) }
func BenchmarkShapeJSONUnmarshal(b *testing.B) { eachShape(b, decodeCase) }
