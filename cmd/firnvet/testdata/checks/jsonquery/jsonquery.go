package jsonquery // want package:"flows"

import (
	"entgo.io/ent/dialect/sql/sqljson"
	"github.com/firnid/firn/sqltype"
	"gorm.io/datatypes"
)

type Post struct {
	ID      sqltype.ID
	Readers []sqltype.ID `gorm:"serializer:json"`
	Origin  datatypes.JSONType[struct{ Author sqltype.ID }]
	Legacy  []int64 `gorm:"serializer:json"`
	Extra   datatypes.JSON
}

func search(id sqltype.ID, ids []sqltype.ID, count int) {
	datatypes.JSONArrayQuery("readers").Contains(id)              // want `id is bound as a number.*pass the ID's String\(\)`
	datatypes.JSONArrayQuery("posts.readers").Contains(int64(id)) // want `is bound as a number`
	datatypes.JSONArrayQuery("readers").In(ids)                   // want `ids is bound as a number`
	datatypes.JSONQuery("origin").Equals(int64(id), "Author")     // want `is bound as a number`
	datatypes.JSONQuery("extra").Equals(id, "author")             // want `is bound as a number`
	sqljson.ValueContains("readers", id)                          // want `is bound as a number`
	sqljson.ValueIn("origin", []any{"", id})                      // want `id is bound as a number`

	datatypes.JSONArrayQuery("readers").Contains(id.String())
	datatypes.JSONArrayQuery("legacy").Contains(id)
	datatypes.JSONQuery("extra").Equals(int64(id), "author")
	sqljson.ValueEQ("origin", count)
}
