package opaque

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// maxTypeName bounds the name of a field's proxy type. The name spells out every
// type inside it, so for many related models it would grow exponentially.
const maxTypeName = 8 << 10

// A field is one that appears in JSON.
type field struct {
	index               int
	plan                *plan
	tag                 string // the JSON tag of its proxy
	name                string // in JSON, if it has a label
	label               label  // of the IDs in it, if it is tagged
	embedded            bool
	idName              string // its name, if that is like an ID's and only its value can show what it holds
	omitEmpty, omitZero bool   // for Marshal to apply, as the proxy lacks the field's methods
}

// A structScope is the place where a struct was found.
type structScope struct {
	levels    int            // of structs that its proxies may cover, its own included
	embedding []reflect.Type // the structs that embed it
	exempt    bool           // whether it is embedded with an opaque:"-" tag
}

func planStruct(t reflect.Type, scope structScope) *plan {
	if encodingMethod(t) != "" {
		return refusedPlan(t, encodesItself(t))
	}
	if slices.Contains(scope.embedding, t) {
		return refusedPlan(t, fmt.Errorf("%s embeds itself", t))
	}
	scope.embedding = append(scope.embedding, t)
	p := &plan{shape: structShape, source: t}
	var out, in []reflect.StructField
	for i := range t.NumField() {
		sf := t.Field(i)
		if !appears(sf) {
			continue
		}
		f, err := planField(sf, scope)
		if err != nil {
			return refusedPlan(t, fmt.Errorf("%s.%s: %w", t, sf.Name, err))
		}
		p.fields = append(p.fields, f)

		proxy := reflect.StructField{Name: sf.Name, Type: f.plan.in, Tag: reflect.StructTag(fmt.Sprintf("json:%q", f.tag)), Anonymous: f.embedded}
		if !sf.IsExported() {
			proxy.Name = "Embedded_" + sf.Name
		}
		in = append(in, proxy)
		if proxy.Type = f.plan.out; f.optionalStruct() {
			proxy.Type = reflect.PointerTo(f.plan.out)
		}
		out = append(out, proxy)
	}
	p.out, p.in = reflect.StructOf(out), reflect.StructOf(in)
	return p
}

func planField(sf reflect.StructField, scope structScope) (field, error) {
	f := field{index: sf.Index[0], tag: sf.Tag.Get("json")}
	name, options, _ := strings.Cut(f.tag, ",")
	scope.exempt = scope.exempt || sf.Tag.Get("opaque") == "-"
	switch {
	case tagged(sf):
		return planTagged(sf)
	case embedsStruct(sf) && (name == "" || !sf.IsExported()):
		f.embedded, f.plan = true, planStruct(pointee(sf.Type), scope)
		err := f.plan.err
		if sf.Type.Kind() == reflect.Pointer {
			f.plan = pointerPlan(sf.Type, f.plan)
		}
		return f, err
	case !scope.exempt && fieldNamedLikeID(sf):
		return f, errInteger
	case scope.exempt || !mayHoldID(sf.Type):
		f.plan = plainPlan(sf.Type)
		return f, nil
	case onlyIDs(sf.Type):
		return f, errNoKind
	}
	f.setOptions(strings.Split(options, ","))
	if f.plan = dynamicPlan(sf.Type); hasIDName(sf) {
		f.idName = sf.Name
	}
	for levels := 1; levels < scope.levels; levels++ {
		p := planFor(sf.Type, levels)
		if len(p.in.String()) > maxTypeName {
			break
		}
		f.plan = p
	}
	return f, nil
}

func planTagged(sf reflect.StructField) (field, error) {
	parts := strings.Split(sf.Tag.Get("opaque"), ",")
	f := field{index: sf.Index[0], name: strings.TrimSpace(parts[0])}
	var options []string
	for _, option := range parts[1:] {
		option = strings.TrimSpace(option)
		switch word, kind, _ := strings.Cut(option, "="); {
		case strings.TrimSpace(word) == "kind":
			f.label = newLabel(strings.TrimSpace(kind))
		case option == "omitempty" || option == "omitzero":
			options = append(options, option)
		default:
			return f, fmt.Errorf("unknown option %q in the opaque tag", option)
		}
	}
	switch {
	case f.name == "" || f.label.kind == "":
		return f, fmt.Errorf(`the tag opaque:%q is not of the form opaque:"NAME,kind=KIND"`, sf.Tag.Get("opaque"))
	case sf.Tag.Get("json") != "-":
		return f, errors.New(`add the tag json:"-", or encoding/json would publish the ID as it is`)
	case !sf.IsExported() || !onlyIDs(sf.Type):
		return f, errors.New("the opaque tag is for an exported field that holds only IDs")
	}
	f.setOptions(options)
	f.tag, f.plan = strings.Join(slices.Insert(options, 0, f.name), ","), planFor(sf.Type, 0)
	return f, nil
}

func (f *field) setOptions(options []string) {
	f.omitEmpty, f.omitZero = slices.Contains(options, "omitempty"), slices.Contains(options, "omitzero")
}

// optionalStruct reports whether the field's proxy for Marshal needs a pointer,
// whose nil leaves it out. For any other type, a zero proxy does that.
func (f *field) optionalStruct() bool {
	return (f.omitEmpty || f.omitZero) && f.plan.source.Kind() == reflect.Struct
}

// omits applies omitempty and omitzero to v, the field's value.
func (f *field) omits(v reflect.Value) bool {
	return f.omitEmpty && isEmpty(v) || f.omitZero && isZero(v)
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map, reflect.Array:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

type zeroer interface{ IsZero() bool }

func isZero(v reflect.Value) bool {
	if kind := v.Kind(); kind == reflect.Interface || kind == reflect.Pointer && v.IsNil() {
		return v.IsNil()
	}
	if !reflect.PointerTo(pointee(v.Type())).Implements(reflect.TypeFor[zeroer]()) {
		return v.IsZero()
	}
	addressable := reflect.New(pointee(v.Type()))
	addressable.Elem().Set(reflect.Indirect(v))
	return addressable.Interface().(zeroer).IsZero()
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
