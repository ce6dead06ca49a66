package flow

import (
	"go/ast"
	"go/constant"
	"go/types"
)

// assign records that the value of e is stored in to.
func (b *Builder) assign(e ast.Expr, to *Value) {
	from, t := b.Expr(e), b.typeOf(e)
	if b.Info.Types[e].Value != nil && from.Is(Number) {
		b.Destinations[e] = to
	}
	switch {
	case b.Info.Types[e].IsNil():
	case !from.Is(Number) || !HasInfo(t, types.IsNumeric):
		if b.link(from, to); to.Is(Interface) && !from.Is(Interface) {
			b.Boxings = append(b.Boxings, Boxing{e, from, to})
		}
	case to.Is(Number):
		b.assignNumber(e, from, to)
	case to.Is(Interface) && b.Info.Types[e].Value == nil:
		// The interface may need the old type, or the new one, whatever e has.
		box := b.build(t, place{})
		b.Mark(box.Node, Boxed)
		b.assignNumber(e, from, box)
		b.Edge(Feeds, box.Node, to.Node)
		b.Boxings = append(b.Boxings, Boxing{e, box, to})
	default:
		b.assignNumber(e, from, b.Fixed(t))
	}
}

// assignNumber lets the two sides have different types, and converts e if they do.
func (b *Builder) assignNumber(e ast.Expr, from, to *Value) {
	value := b.Info.Types[e].Value
	if value != nil {
		b.Mark(to.Node, Constant)
	}
	switch {
	case b.isConversion(e):
		b.link(from, to)
	case value == nil:
		b.Edge(Equal, from.Node, to.Node)
		b.convertIfNeeded(e, from, to)
	case !fitsID(value):
		b.Mark(to.Node, Pinned)
	case to.inferred || !b.isUntyped(e):
		b.convertIfNeeded(e, from, to)
	}
}

func fitsID(v constant.Value) bool {
	_, exact := constant.Int64Val(constant.ToInt(v))
	return exact
}

// isUntyped reports whether a constant expression takes any type that it fits.
func (b *Builder) isUntyped(e ast.Expr) bool {
	untyped := true
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			untyped = false
		case *ast.Ident:
			if c, ok := b.Info.Uses[n].(*types.Const); ok && !HasInfo(c.Type(), types.IsUntyped) {
				untyped = false
			}
		}
		return untyped
	})
	return untyped
}

// link records that from is stored in to, where no conversion can be written.
func (b *Builder) link(from, to *Value) {
	switch {
	case from == to:
	case to.Is(Interface):
		for v := range from.Contents() {
			if v.Kind != Text || v == from {
				b.Edge(Feeds, v.Node, to.Node)
			}
		}
		b.linkGenericMethods(from, to)
		if from.Is(Func) {
			b.MarkAll(from, Pinned) // whoever calls it expects today's signature
		}
	case from == nil || to == nil || from.Kind != to.Kind:
		b.MarkAll(from, Pinned)
		b.MarkAll(to, Pinned)
	case to.Kind == Number:
		b.Edge(Equal, from.Node, to.Node)
		b.Edge(SameType, from.Node, to.Node)
	case to.Kind == Text:
		b.Edge(Feeds, from.Node, to.Node)
	case to.Kind == Func:
		b.link(to.Part(0), from.Part(0))
		b.link(from.Part(1), to.Part(1))
	default:
		b.linkAll(from.parts, to.parts)
		b.linkAll(from.typeArgs, to.typeArgs)
		if to.Kind == Struct && from.Node != to.Node {
			b.linkFields(from, to)
		}
	}
}

func (b *Builder) linkAll(from, to []*Value) {
	for i := range min(len(from), len(to)) {
		b.link(from[i], to[i])
	}
}

// linkFields relates two struct types that are written with the same fields.
func (b *Builder) linkFields(from, to *Value) {
	x, y := from.Type.Underlying().(*types.Struct), to.Type.Underlying().(*types.Struct)
	for i := range min(x.NumFields(), y.NumFields()) {
		b.link(b.member(from, x.Field(i)), b.member(to, y.Field(i)))
	}
}

// compare records that two operands must have one type.
func (b *Builder) compare(x, y ast.Expr) {
	if b.isConversion(x) || b.Info.Types[x].Value != nil || b.Info.Types[x].IsNil() || b.Expr(y).Is(Interface) {
		x, y = y, x
	}
	switch to := b.Expr(x); {
	case b.isLaterPart(x) && b.Info.Types[y].Value != nil:
		b.assign(y, to)
		delete(b.Destinations, y)
	case (b.isLaterPart(x) || b.isLaterPart(y)) && to.Is(Number) && b.Expr(y).Is(Number):
		b.Edge(SameType, to.Node, b.Expr(y).Node)
	case to.Is(Interface) && b.Expr(y).Is(Number):
		b.Mark(to.Node, Stored) // equal numbers of different types are unequal here
		b.assign(y, to)
	case !to.Is(Text) && !to.Is(Interface): // those do not become what they are compared with
		b.assign(y, to)
	}
}

// isLaterPart reports whether e is like pair[1]. A list that is read so is a
// record, and an ID in one part says nothing of the others.
func (b *Builder) isLaterPart(e ast.Expr) bool {
	index, ok := ast.Unparen(e).(*ast.IndexExpr)
	if !ok || !b.Expr(index.X).Is(List) {
		return false
	}
	value := b.Info.Types[index.Index].Value
	return value != nil && constant.Sign(value) > 0
}

// Unify records that two values must keep having the same type.
func (b *Builder) Unify(x, y *Value) { b.link(x, y) }

// Relate records that two values hold the same numbers, though their types
// need not agree, as when a library copies one to the other.
func (b *Builder) Relate(x, y *Value) {
	for from := range x.Contents() {
		for to := range y.Contents() {
			switch {
			case from.Kind == Number && to.Kind == Number:
				b.Edge(Equal, from.Node, to.Node)
			case from.Kind == Number && to.Kind == Interface:
				b.Edge(Implies, from.Node, to.Node)
			}
		}
	}
}
