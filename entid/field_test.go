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
		{FieldOf[genericID[int]]("id"), "generic type"},
		{FieldOf[wideID]("id").Optional(), "cannot be a key"},
		{FieldOf[sqltype.NullID]("id"), "cannot be a key"},
	} {
		if got := fmt.Sprint(c.field.Descriptor().Err); !strings.Contains(got, c.want) {
			t.Errorf("error = %s, want %s", got, c.want)
		}
	}
}

func TestWhichIntegerKeysAreNumbersInJSON(t *testing.T) {
	for tag, want := range map[reflect.StructTag]bool{
		`json:"id,omitempty"`:             true,
		`json:"string"`:                   true,
		`json:"-,"`:                       true,
		`json:"id,omitempty,string"`:      false,
		`json:"-"`:                        false,
		`json:"id,omitempty" firn:"fill"`: false,
	} {
		if got := isJSONNumber(tag); got != want {
			t.Errorf("%s: got %v, want %v", tag, got, want)
		}
	}
}
