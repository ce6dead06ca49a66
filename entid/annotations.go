package entid

import (
	"encoding/json"
	"slices"

	"entgo.io/ent/schema"
	"entgo.io/ent/schema/field"
)

// The annotations of entoas and entproto reach them as JSON. Writing that JSON
// here keeps entgo.io/contrib out of the applications that do not use it.
const (
	oasAnnotation   = "EntOAS"
	protoAnnotation = "ProtoField"
	keyAnnotation   = "Firn" // marks a key for Firn's own extension

	oasString  = `{"type":"string"}`
	protoInt64 = "3" // descriptorpb.FieldDescriptorProto_TYPE_INT64
)

// addDefaultAnnotations tells extensions what they cannot work out from d.
func addDefaultAnnotations(d *field.Descriptor, isInteger bool) {
	proto := map[string]string{}
	if !isInteger {
		addDefaults(d, oasAnnotation, map[string]string{"Schema": oasString})
		proto["Type"] = protoInt64
	}
	if d.Name == keyName {
		addDefaults(d, keyAnnotation, map[string]string{"Key": "true"})
		proto["Number"] = "1"
	}
	// Another field needs a number from its user, and entproto should say if it has none.
	if d.Name == keyName || firstAnnotation(d, protoAnnotation) != nil {
		addDefaults(d, protoAnnotation, proto)
	}
}

// addDefaults goes in front, since Ent merges annotations into the first of their name.
func addDefaults(d *field.Descriptor, name string, values map[string]string) {
	if _, added := firstAnnotation(d, name).(defaults); !added {
		d.Annotations = slices.Insert(d.Annotations, 0, schema.Annotation(defaults{name: name, values: values}))
	}
}

func firstAnnotation(d *field.Descriptor, name string) schema.Annotation {
	for _, annotation := range d.Annotations {
		if annotation.Name() == name {
			return annotation
		}
	}
	return nil
}

// defaults is the user's annotation, with values for the members that it leaves zero.
type defaults struct {
	name   string
	values map[string]string // in JSON
	user   schema.Annotation // or nil
}

var _ schema.Merger = defaults{}

func (d defaults) Name() string { return d.name }

func (d defaults) Merge(other schema.Annotation) schema.Annotation {
	if merger, ok := d.user.(schema.Merger); ok {
		d.user = merger.Merge(other)
	} else if d.user == nil {
		d.user = other
	}
	return d
}

func (d defaults) MarshalJSON() ([]byte, error) {
	members := map[string]json.RawMessage{}
	if d.user != nil {
		text, err := json.Marshal(d.user)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &members); err != nil {
			return nil, err
		}
	}
	for name, value := range d.values {
		if given := string(members[name]); given == "" || given == "null" || given == "0" {
			members[name] = json.RawMessage(value)
		}
	}
	return json.Marshal(members)
}
