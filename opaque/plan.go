package opaque

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Marshal and Unmarshal leave all of JSON's rules to encoding/json. They give
// it a stand-in for each struct that holds IDs: a type made at run time with the
// same fields and tags, where each field that needs the codec is a placeholder.

// maxDepth ends a cycle, and bounds the work that nested input can cause.
const maxDepth = 200

var errTooDeep = fmt.Errorf("the value is nested more than %d levels deep, or contains itself", maxDepth)

var errNoKind = errors.New(`an ID would be public as it is: put it in a struct field tagged json:"-" opaque:"NAME,kind=KIND", or opaque:"-" to allow that`)

var errInteger = errors.New(`an integer that is named like an ID would be public as it is: make it a tagged sqltype.ID, or tag it opaque:"-" to allow that`)

// A plan says how to convert the values of one type.
type plan struct {
	plain   bool         // encoding/json can do it alone
	id      bool         // the type is one of the forms of an ID
	fields  []field      // of a struct, in the order of its stand-ins
	out, in reflect.Type // the stand-ins, for Marshal and for Unmarshal
	err     error        // why the type cannot be converted
}

// A field is one that appears in JSON.
type field struct {
	index               int
	name                string // in JSON, if it has a label
	label               label  // of the IDs in it, if it is tagged
	plain               bool
	embedded            *plan
	omitEmpty, omitZero bool
}

func (c *Codec) plan(t reflect.Type) *plan {
	p, ok := c.plans.Load(t)
	if !ok {
		p, _ = c.plans.LoadOrStore(t, newPlan(t))
	}
	return p.(*plan)
}

func newPlan(t reflect.Type) *plan {
	switch {
	case !mayHoldID(t):
		return &plan{plain: true}
	case isID(t):
		return &plan{id: true}
	case encodesItself(t):
		return &plan{err: fmt.Errorf(`%s encodes itself and may hold an ID: use another type, or tag its field opaque:"-"`, t)}
	case t.Kind() == reflect.Map && mayHoldID(t.Key()):
		return &plan{err: fmt.Errorf("the keys of %s would be public as they are: use a slice of structs", t)}
	case t.Kind() == reflect.Struct:
		return planStruct(t, false, nil)
	}
	return &plan{}
}

// planStruct plans t, which is embedded in the outer types. An exempt struct is
// under an opaque:"-" tag.
func planStruct(t reflect.Type, exempt bool, outer []reflect.Type) *plan {
	if slices.Contains(outer, t) {
		return &plan{err: fmt.Errorf("%s embeds itself", t)}
	}
	p := new(plan)
	var out, in []reflect.StructField
	for i := range t.NumField() {
		sf := t.Field(i)
		if !appears(sf) {
			continue
		}
		f, tag, err := planField(sf, exempt, append(outer, t))
		if err != nil {
			return &plan{err: fmt.Errorf("%s.%s: %w", t, sf.Name, err)}
		}
		p.fields = append(p.fields, f)

		standIn := reflect.StructField{Name: sf.Name, Tag: reflect.StructTag(fmt.Sprintf("json:%q", tag))}
		outType, inType := sf.Type, sf.Type
		switch {
		case f.embedded != nil:
			standIn.Name, standIn.Anonymous = fmt.Sprint("Embedded_", f.index), true
			outType, inType = f.embedded.out, f.embedded.in
			if sf.Type.Kind() == reflect.Pointer {
				outType, inType = reflect.PointerTo(outType), reflect.PointerTo(inType)
			}
		case !f.plain:
			outType, inType = reflect.TypeFor[any](), reflect.TypeFor[json.RawMessage]()
		}
		standIn.Type = outType
		out = append(out, standIn)
		standIn.Type = inType
		in = append(in, standIn)
	}
	p.out, p.in = reflect.StructOf(out), reflect.StructOf(in)
	return p
}

// planField also returns the JSON tag for the field's stand-in.
func planField(sf reflect.StructField, exempt bool, outer []reflect.Type) (f field, tag string, err error) {
	f.index, tag = sf.Index[0], sf.Tag.Get("json")
	exempt = exempt || sf.Tag.Get("opaque") == "-"
	switch {
	case tagged(sf):
		return planTagged(sf)
	case embedsStruct(sf):
		f.embedded = planStruct(pointee(sf.Type), exempt, outer)
		return f, tag, f.embedded.err
	case !exempt && namedLikeID(sf):
		return f, tag, errInteger
	case exempt || !mayHoldID(sf.Type):
		f.plain = true
	case onlyIDs(sf.Type):
		return f, tag, errNoKind
	}
	f.setOptions(strings.Split(tag, ",")[1:])
	return f, tag, nil
}

func planTagged(sf reflect.StructField) (f field, tag string, err error) {
	parts := strings.Split(sf.Tag.Get("opaque"), ",")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	tag = strings.Join(parts, ",")
	f = field{index: sf.Index[0], name: parts[0]}
	f.setOptions(parts[1:])
	for _, option := range parts[1:] {
		if word, kind, _ := strings.Cut(option, "="); strings.TrimSpace(word) == "kind" {
			f.label = newLabel(strings.TrimSpace(kind))
		} else if option != "omitempty" && option != "omitzero" {
			return f, tag, fmt.Errorf("unknown option %q in the opaque tag", option)
		}
	}
	switch {
	case f.name == "" || f.label.kind == "":
		err = fmt.Errorf(`the tag opaque:%q is not of the form opaque:"NAME,kind=KIND"`, tag)
	case sf.Tag.Get("json") != "-":
		err = errors.New(`add the tag json:"-", or encoding/json would publish the ID as it is`)
	case !sf.IsExported() || !onlyIDs(sf.Type):
		err = errors.New("the opaque tag is for an exported field that holds only IDs")
	}
	return f, tag, err
}

func (f *field) setOptions(options []string) {
	f.omitEmpty, f.omitZero = slices.Contains(options, "omitempty"), slices.Contains(options, "omitzero")
}

func tagged(sf reflect.StructField) bool {
	tag, ok := sf.Tag.Lookup("opaque")
	return ok && tag != "-"
}

func appears(sf reflect.StructField) bool {
	return tagged(sf) || sf.Tag.Get("json") != "-" && (sf.IsExported() || embedsStruct(sf))
}

func embedsStruct(sf reflect.StructField) bool {
	return sf.Anonymous && pointee(sf.Type).Kind() == reflect.Struct
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}
