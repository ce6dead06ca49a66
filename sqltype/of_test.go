package sqltype_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/firnid/firn/sqltype"
)

type author struct {
	ID     sqltype.Of[author]
	Mentor *sqltype.Of[author]
}

func ExampleOf() {
	type User struct{ ID sqltype.Of[User] }

	data, _ := json.Marshal(User{ID: 2139262887754630731})
	fmt.Println(string(data))
	// Output: {"ID":"2139262887754630731"}
}

func TestOfHasEveryMethodOfID(t *testing.T) {
	for _, pair := range [][2]any{{sqltype.ID(0), sqltype.Of[author](0)}, {new(sqltype.ID), new(sqltype.Of[author])}} {
		id, of := reflect.ValueOf(pair[0]), reflect.ValueOf(pair[1])
		for i := range id.NumMethod() {
			name := id.Type().Method(i).Name
			if method := of.MethodByName(name); !method.IsValid() || method.Type() != id.Method(i).Type() {
				t.Errorf("%s lacks %s %s", of.Type(), name, id.Method(i).Type())
			}
		}
	}
}

func TestOfReadsAndWritesAsID(t *testing.T) {
	const id sqltype.ID = 2139262887754630731
	var a author
	if err := json.Unmarshal([]byte(`{"ID":"2139262887754630731","Mentor":2139262887754630731}`), &a); err != nil || a.ID.ID() != id || *a.Mentor != a.ID {
		t.Fatalf("got %v, %v", a, err)
	}
	var scanned sqltype.Of[author]
	if value, err := a.ID.Value(); err != nil || scanned.Scan(value) != nil || scanned != a.ID {
		t.Errorf("SQL gave back %v, %v", scanned, err)
	}
	if err := scanned.Scan(float64(id)); !errors.Is(err, sqltype.ErrInvalid) || scanned != a.ID {
		t.Errorf("a rounded float gave %v, %v", scanned, err)
	}
	var gql strings.Builder
	if a.ID.MarshalGQL(&gql); gql.String() != `"`+id.String()+`"` || a.ID.Base58() != id.Base58() {
		t.Errorf("got %s and %s", &gql, a.ID.Base58())
	}
}
