package entid

import (
	"reflect"
	"slices"
	"testing"
)

func TestAnEdgeFieldIsFoundUnderAnotherJSONName(t *testing.T) {
	for goName, want := range map[string]string{
		"UserID":        "user_id",
		"UserUUID":      "user_uuid",
		"APIKeyID":      "api_key_id",
		"URLID":         "url_id",
		"OwnerAPIKeyID": "owner_api_key_id",
	} {
		if got := schemaNames(reflect.StructField{Name: goName, Tag: `json:"other"`}); !slices.Contains(got, want) {
			t.Errorf("the names of %s are %q, want %q among them", goName, got, want)
		}
	}
}
