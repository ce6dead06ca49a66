package opaque

import (
	"fmt"
	"reflect"
	"regexp"
)

// Go 1.27's encoding/json calls methods that Go 1.26's did not, and a later one
// may call more. So every method with the name of an encoder counts, unless it is
// known to be for another format.
var (
	encoderName = regexp.MustCompile(`^(Marshal|Unmarshal)|^(Append|Encode|Decode|Write|Read)(JSON|Text)`)
	otherFormat = regexp.MustCompile(`^(Marshal|Unmarshal)(Binary|BSON|CBOR|CSV|DynamoDB|GQL|Log|Msg|Param|TOML|XML|YAML|Zerolog)`)
	protobuf    = regexp.MustCompile(`^(Marshal|Unmarshal)(To|ToSizedBuffer)?($|VT)`)
)

// encodingMethod returns the name of a method of t or *t that encoding/json may
// call, or "" if there is none.
func encodingMethod(t reflect.Type) string {
	methods := reflect.PointerTo(t)
	for i := range methods.NumMethod() {
		name := methods.Method(i).Name
		if encoderName.MatchString(name) && !otherFormat.MatchString(name) && !protobuf.MatchString(name) {
			return name
		}
	}
	return ""
}

func encodesItself(t reflect.Type) error {
	return fmt.Errorf(`%s encodes itself, with %s, and may hold an ID: use another type, or tag its field opaque:"-"`, t, encodingMethod(t))
}
