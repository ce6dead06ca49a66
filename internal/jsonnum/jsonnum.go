// Package jsonnum holds the rule for IDs in plain integer fields. JSON writes such
// a field as a number, and JavaScript rounds a number from 2^53 up. So the field
// may not get a larger ID, unless the application says that its clients read it.
package jsonnum

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// MaxSafe is the largest integer that JavaScript tells from the next.
const MaxSafe = 1<<53 - 1

// IsNumber reports whether a field of type t, or of a pointer to it, is an integer
// that encoding/json writes as a number.
func IsNumber(t reflect.Type, tag reflect.StructTag) bool {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	sample, name := reflect.New(t), tag.Get("json")
	if !sample.Elem().CanInt() && !sample.Elem().CanUint() || name == "-" || slices.Contains(strings.Split(name, ",")[1:], "string") {
		return false
	}
	sample.Elem().Set(reflect.ValueOf(int64(MaxSafe + 1)).Convert(t))
	data, err := json.Marshal(sample.Interface()) // the type may have a marshaler
	return err != nil || data[0] != '"'
}

// Check fails if JavaScript would round id in field, which is a number in JSON.
// The error ends with the [Advice] for pkg and idType.
func Check(id int64, field, pkg, idType string) error {
	if id <= MaxSafe {
		return nil
	}
	return fmt.Errorf("%s is a number in JSON, and JavaScript would round the ID %d: %s", field, id, Advice(pkg, idType))
}

// Advice lists the ways to satisfy the rule in the package pkg, whose users get
// IDs that are strings in JSON from idType.
func Advice(pkg, idType string) string {
	return "use the snowflake.JavaScriptSafe layout or " + idType + ", or tag the key and the fields that refer to it `json:\",string\"`; " +
		"if every client reads 64-bit numbers, add " + pkg + ".WithLargeNumbers() or tag the key `firn:\"fill\"`"
}
