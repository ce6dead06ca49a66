package jsonnum_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

func TestIsNumberFollowsTheTypeAndTheTag(t *testing.T) {
	type fields struct {
		Plain       int64      `want:"number"`
		Unsigned    uint       `want:"number" json:"id,omitempty"`
		Pointer     *int64     `want:"number"`
		NamedString int64      `want:"number" json:"string"`
		Quoted      int64      `json:"quoted,omitempty,string"`
		Hidden      int64      `json:"-"`
		Marshaled   sqltype.ID `json:"marshaled"`
		Text        string
	}
	for _, f := range reflect.VisibleFields(reflect.TypeFor[fields]()) {
		if got := jsonnum.IsNumber(f.Type, f.Tag); got != (f.Tag.Get("want") == "number") {
			t.Errorf("%s: got %v", f.Name, got)
		}
	}
}

func TestCheckRefusesFromTheFirstAmbiguousNumber(t *testing.T) {
	if err := jsonnum.Check(1<<53-1, "User.ID", "gormid", "sqltype.ID"); err != nil {
		t.Error(err)
	}
	err := jsonnum.Check(1<<53, "User.ID", "gormid", "sqltype.ID")
	for _, want := range []string{"User.ID", "9007199254740992", "sqltype.ID", "gormid.WithLargeNumbers()"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
