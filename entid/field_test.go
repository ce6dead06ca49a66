package entid

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

type (
	userID struct{ sqltype.ID }
	teamID struct{ sqltype.Base58ID }
	petID  struct {
		sqltype.Base58ID `sql:"id"`
	}
	orderID          struct{ sqltype.Of[orderID] }
	genericID[T any] struct{ sqltype.ID }
	wideID           struct {
		sqltype.ID
		Region string
	}
)

func TestAKeyThatEntCannotUseStopsTheGenerator(t *testing.T) {
	for _, c := range []struct {
		field *FieldBuilder
		want  string
	}{
		{FieldOf[userID]("id"), "<nil>"},
		{FieldOf[petID]("id"), "<nil>"},
		{FieldOf[teamID]("team_id"), "<nil>"},
		{FieldOf[sqltype.Base58ID]("id").StorageKey("oid"), "<nil>"},
		{FieldOf[teamID]("id"), "type teamID struct{ sqltype.Base58ID `sql:\"id\"` }"},
		{FieldOf[userID]("id").StorageKey("oid"), "type userID struct{ sqltype.ID `sql:\"oid\"` }"},
		{FieldOf[orderID]("order_id"), "<nil>"},
		{FieldOf[orderID]("id"), "type orderID struct{ sqltype.Of[orderID] `sql:\"id\"` }"},
		{FieldOf[sqltype.Of[userID]]("id"), "generic type"},
		{FieldOf[genericID[int]]("id"), "generic type"},
		{FieldOf[wideID]("id").Optional(), "cannot be a key"},
		{FieldOf[sqltype.NullID]("id"), "cannot be a key"},
	} {
		if got := fmt.Sprint(c.field.Descriptor().Err); !strings.Contains(got, c.want) {
			t.Errorf("error = %s, want %s", got, c.want)
		}
	}
}

func TestWhichFieldIsANumberInJSON(t *testing.T) {
	for tags, want := range map[[2]reflect.StructTag]string{
		{`json:"id,omitempty"`, `json:"-"`}:                 "key",
		{`json:"id,string"`, `json:"owner"`}:                "edge",
		{`json:"id,string"`, `json:"owner,string"`}:         "",
		{`json:"id,string"`, `json:"owner" firn:"fill"`}:    "",
		{`json:"id,omitempty" firn:"fill"`, `json:"owner"`}: "",
	} {
		if got := jsonNumberIn([]reflect.StructField{{Name: "key", Tag: tags[0]}, {Name: "edge", Tag: tags[1]}}); got != want {
			t.Errorf("%s: got %q, want %q", tags, got, want)
		}
	}
}
