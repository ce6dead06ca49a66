package opaque

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"sync"
)

// Marshal and Unmarshal leave all of JSON's rules to encoding/json. They give it
// a proxy: a value of the same shape, whose type is made at run time, with tokens
// in place of IDs. A proxy type has no methods, so encoding/json never runs the
// code of a type that holds an ID.

const (
	// maxLevels is how many nested structs one proxy covers, since reflect cannot make a
	// type that contains itself. A value below that gets a proxy of its own, and Unmarshal
	// reads its JSON again.
	maxLevels = 8

	// maxDepth bounds nested proxies, which ends a cycle and limits that extra reading.
	maxDepth = 200
)

var (
	errInteger = errors.New(`an integer that is named like an ID would be public as it is: put it in a struct field, as a tagged sqltype.ID, or with opaque:"-" to allow that`)
	errTooDeep = fmt.Errorf("the value is nested more than %d levels deep, or contains itself", maxDepth)
	errNoKind  = errors.New(`an ID would be public as it is: put it in a struct field tagged json:"-" opaque:"NAME,kind=KIND", or opaque:"-" to allow that`)
)

// A shape is a group of types that are converted in the same way.
type shape int

const (
	plainShape shape = iota // holds no ID, and is its own proxy
	idShape
	pointerShape
	listShape
	mapShape
	objectShape // a map[string]any, whose keys are checked like the names of fields
	structShape
	dynamicShape // planned when a value is found: an interface, or a field below its proxy
	refusedShape // an error when a value is found
)

// A plan says how to convert the values of one type.
type plan struct {
	shape   shape
	source  reflect.Type
	out, in reflect.Type // the proxies, for Marshal and for Unmarshal
	elem    *plan        // of a pointer, list or map
	fields  []field      // of a struct, in the order of its proxies
	err     error        // why the type is refused
}

var (
	anyType    = reflect.TypeFor[any]()
	objectType = reflect.TypeFor[map[string]any]()
	rawType    = reflect.TypeFor[json.RawMessage]()
	rawIDType  = reflect.TypeFor[rawID]()
	stringType = reflect.TypeFor[string]()
)

func plainPlan(t reflect.Type) *plan { return &plan{shape: plainShape, source: t, out: t, in: t} }

func dynamicPlan(t reflect.Type) *plan {
	return &plan{shape: dynamicShape, source: t, out: anyType, in: rawType}
}

func refusedPlan(t reflect.Type, err error) *plan {
	return &plan{shape: refusedShape, source: t, out: anyType, in: rawType, err: err}
}

func pointerPlan(t reflect.Type, elem *plan) *plan {
	return &plan{shape: pointerShape, source: t, out: reflect.PointerTo(elem.out), in: reflect.PointerTo(elem.in), elem: elem}
}

var plans [maxLevels + 1]sync.Map // by levels, then from reflect.Type to *plan

// planFor returns the plan for t whose proxies cover so many levels of structs.
func planFor(t reflect.Type, levels int) *plan {
	p, ok := plans[levels].Load(t)
	if !ok {
		p, _ = plans[levels].LoadOrStore(t, newPlan(t, levels))
	}
	return p.(*plan)
}

func newPlan(t reflect.Type, levels int) *plan {
	switch {
	case !mayHoldID(t):
		return plainPlan(t)
	case isID(t) && isNullable(t):
		return &plan{shape: idShape, source: t, out: reflect.PointerTo(stringType), in: rawIDType}
	case isID(t):
		return &plan{shape: idShape, source: t, out: stringType, in: rawIDType}
	case namedLikeID(t):
		return refusedPlan(t, fmt.Errorf("%s: %w", t, errInteger))
	case t.Kind() == reflect.Interface:
		return dynamicPlan(t)
	case t.Kind() == reflect.Struct:
		return planStruct(t, structScope{levels: levels})
	case encodingMethod(t) != "":
		return refusedPlan(t, encodesItself(t))
	case t.ConvertibleTo(objectType):
		// Unmarshal needs no proxy: encoding/json replaces a map's values, with types of its own.
		return &plan{shape: objectShape, source: t, out: objectType, in: t}
	case t.Kind() == reflect.Map && mayHoldID(t.Key()):
		return refusedPlan(t, fmt.Errorf("the keys of %s would be public as they are: use a slice of structs", t))
	case hasElem(innermost(t)):
		return refusedPlan(t, fmt.Errorf("%s contains itself", t))
	}
	elem := planFor(t.Elem(), levels)
	switch t.Kind() {
	case reflect.Pointer:
		return pointerPlan(t, elem)
	case reflect.Map:
		return &plan{shape: mapShape, source: t, out: reflect.MapOf(t.Key(), elem.out), in: reflect.MapOf(t.Key(), elem.in), elem: elem}
	}
	// The pointer lets Unmarshal tell a null list from an absent one.
	return &plan{shape: listShape, source: t, out: reflect.SliceOf(elem.out), in: reflect.PointerTo(reflect.SliceOf(elem.in)), elem: elem}
}

// sourceOf returns the type within p whose proxy for Unmarshal is in, or nil.
func (p *plan) sourceOf(in reflect.Type) reflect.Type {
	if p.in == in || p.shape == listShape && p.in.Elem() == in {
		return p.source
	}
	if p.elem != nil {
		return p.elem.sourceOf(in)
	}
	for _, f := range p.fields {
		if source := f.plan.sourceOf(in); source != nil {
			return source
		}
	}
	return nil
}
