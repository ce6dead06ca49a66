package flow

import (
	"go/types"
	"iter"
	"strconv"
)

// A Kind classifies a Value.
type Kind uint8

// The kinds of Value. Only the first four have a node.
const (
	Number Kind = iota + 1
	Text
	Interface
	Struct
	List  // a slice, an array or a channel: the element
	Map   // the key and the element
	Func  // the parameters and the results, each a Tuple
	Tuple // the variables
)

// A Value has the nodes of an expression, laid out like its type. A pointer is
// the same as what it points at. A nil Value has no nodes.
type Value struct {
	Kind Kind
	Node Node
	Type types.Type

	parts    []*Value
	typeArgs []*Value
	inferred bool // its type is that of whatever is assigned to it
}

// Is reports whether v is of the given kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Part returns the part that the kinds list in place i, or nil.
func (v *Value) Part(i int) *Value {
	if v == nil || i < 0 || i >= len(v.parts) {
		return nil
	}
	return v.parts[i]
}

// elem returns the element of a list or a map.
func (v *Value) elem() *Value {
	if v.Is(Map) {
		return v.Part(1)
	}
	return v.Part(0)
}

// Contents yields the values that an encoder finds in v, without entering
// structs. That leaves out functions, and map keys, which are always text.
func (v *Value) Contents() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { v.walk(false, yield) }
}

// all yields every value in v that has a node.
func (v *Value) all() iter.Seq[*Value] {
	return func(yield func(*Value) bool) { v.walk(true, yield) }
}

func (v *Value) walk(all bool, yield func(*Value) bool) bool {
	if v == nil {
		return true
	}
	if v.Node != 0 && !yield(v) {
		return false
	}
	if !all && v.Kind != Struct {
		return v.Kind == Func || v.elem().walk(all, yield)
	}
	for _, parts := range [][]*Value{v.parts, v.typeArgs} {
		for _, part := range parts {
			if !part.walk(all, yield) {
				return false
			}
		}
	}
	return true
}

// A place is where a type is written, which decides the nodes that it gets.
type place struct {
	name     string   // the same in every package; "" for a local
	pinned   bool     // outside the code that may be edited
	typeArgs []*Value // what the type parameters stand for
}

func (p place) part(step string, i int) place {
	if p.name != "" {
		p.name += step + strconv.Itoa(i)
	}
	return p
}

// Fixed returns new nodes for a value whose type cannot change.
func (b *Builder) Fixed(t types.Type) *Value { return b.build(t, place{pinned: true}) }

// build returns the nodes of a type that is written at a place.
func (b *Builder) build(t types.Type, at place) *Value {
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		switch {
		case t.Info()&(types.IsInteger|types.IsFloat) != 0:
			return b.leaf(Number, t, at)
		case t.Info()&types.IsString != 0:
			return b.leaf(Text, t, at)
		}
	case *types.Pointer:
		return b.build(t.Elem(), at)
	case *types.Named:
		return b.buildNamed(t, at)
	case *types.TypeParam:
		if t.Index() < len(at.typeArgs) {
			return at.typeArgs[t.Index()]
		}
		return b.leaf(Interface, t, place{name: b.name(t.Obj())})
	case *types.Interface:
		return b.leaf(Interface, t, at)
	case *types.Struct:
		if t.NumFields() == 0 {
			return &Value{Kind: Struct, Type: t}
		}
		return b.leaf(Struct, t, place{name: "struct " + b.name(t.Field(0).Origin())})
	case *types.Map:
		return b.composite(Map, t, at, t.Key(), t.Elem())
	case interface{ Elem() types.Type }:
		return b.composite(List, t.(types.Type), at, t.Elem())
	case *types.Signature:
		return b.composite(Func, t, at, t.Params(), t.Results())
	case *types.Tuple:
		parts := make([]types.Type, t.Len())
		for i := range parts {
			parts[i] = t.At(i).Type()
		}
		return b.composite(Tuple, t, at, parts...)
	}
	return nil
}

func (b *Builder) composite(kind Kind, t types.Type, at place, parts ...types.Type) *Value {
	v := &Value{Kind: kind, Type: t, parts: make([]*Value, len(parts))}
	for i, part := range parts {
		v.parts[i] = b.build(part, at.part(".", i))
	}
	return v
}

func (b *Builder) leaf(kind Kind, t types.Type, at place) *Value {
	v := &Value{Kind: kind, Type: t, Node: b.Node(at.name)}
	if at.pinned {
		b.Mark(v.Node, Pinned)
	}
	return v
}

func (b *Builder) buildNamed(t *types.Named, at place) *Value {
	obj := t.Obj()
	if obj.Pkg() == nil || b.building[obj] {
		return nil // error, or a type that contains itself
	}
	if IsID(t) {
		v := b.leaf(Number, t, place{name: at.name})
		b.Mark(v.Node, Typed|Pinned|ID)
		if IsBase58(t) {
			b.Mark(v.Node, Base58)
		}
		return v
	}
	var typeArgs []*Value
	for i := range t.TypeArgs().Len() {
		typeArgs = append(typeArgs, b.build(t.TypeArgs().At(i), at.part("[", i)))
	}
	if IsGORMModel(t) {
		typeArgs = append(typeArgs, b.build(types.Typ[types.Uint], at.part("[", 0)))
	}
	inside := place{name: at.name, pinned: true, typeArgs: typeArgs}
	switch t.Underlying().(type) {
	case *types.Basic, *types.Interface:
	default:
		if b.own(obj.Pkg()) {
			inside.name, inside.pinned = b.name(obj), false
		}
	}
	b.building[obj] = true
	if iface, ok := t.Origin().Underlying().(*types.Interface); ok && !b.own(obj.Pkg()) {
		b.declareMethods(iface)
	}
	v := b.build(t.Origin().Underlying(), inside)
	delete(b.building, obj)
	if v == nil {
		return nil
	}
	named := *v
	named.Type, named.typeArgs = t, typeArgs
	return &named
}

// Field returns the nodes of the last of some fields, each of which is in the
// one before it.
func (b *Builder) Field(path ...*types.Var) *Value {
	var v *Value
	for _, field := range path {
		v = b.member(v, field)
	}
	return b.embeddedID(v, path)
}

// embeddedID gives an ID that a struct gets from an embedded one a node of its
// own, tied to v. That keeps apart the keys of the models that share a base.
func (b *Builder) embeddedID(v *Value, path []*types.Var) *Value {
	last := len(path) - 1
	if last < 1 || !v.Is(Number) || !NamedLikeID(path[last].Name()) || !b.own(path[0].Pkg()) || IsGORMModel(Deref(path[0].Type())) {
		return v
	}
	name := b.name(path[0].Origin()) + "." + path[last].Name()
	_, known := b.graph.Names[name]
	own := b.build(v.Type, place{name: name})
	if !known {
		b.Mark(own.Node, Shared)
		b.If(Fact{}, func() { b.link(own, b.embeddedID(v, path[1:])) })
	}
	return own
}

// member returns the nodes of a field or a method of recv.
func (b *Builder) member(recv *Value, obj types.Object) *Value {
	if recv == nil || recv.typeArgs == nil {
		return b.Object(obj)
	}
	if IsGORMModel(recv.Type) && obj.Name() == "ID" {
		return recv.typeArgs[0]
	}
	return b.instance(obj, recv.typeArgs)
}

// instance returns the nodes of an object whose type has type parameters in it.
func (b *Builder) instance(obj types.Object, typeArgs []*Value) *Value {
	obj = origin(obj)
	at := b.placeOf(obj)
	at.typeArgs = typeArgs
	return b.build(obj.Type(), at)
}

// Object returns the nodes of a variable, a field or a function. One from
// another module gets new nodes each time, so that its uses stay unrelated.
func (b *Builder) Object(obj types.Object) *Value {
	obj = origin(obj)
	v, ok := b.objects[obj]
	if !ok {
		at := b.placeOf(obj)
		if v = b.build(obj.Type(), at); !at.pinned {
			b.objects[obj] = v
		}
	}
	return v
}

func (b *Builder) placeOf(obj types.Object) place {
	switch {
	case !b.own(obj.Pkg()):
		return place{pinned: true}
	case isLocal(obj):
		return place{}
	}
	return place{name: b.name(obj)}
}

func isLocal(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.Kind() != types.PackageVar && v.Kind() != types.FieldVar
}

func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Var:
		return obj.Origin()
	case *types.Func:
		return obj.Origin()
	}
	return obj
}
