package flow

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Expr returns the nodes of an expression.
func (b *Builder) Expr(e ast.Expr) *Value {
	v, ok := b.exprs[e]
	if !ok {
		if v = b.evaluate(e); v == nil {
			v = b.Fixed(b.typeOf(e))
		}
		b.exprs[e] = v
	}
	return v
}

func (b *Builder) evaluate(e ast.Expr) *Value {
	if b.Info.Types[e].Value != nil && !b.isConversion(e) {
		v := b.Fixed(b.typeOf(e))
		ast.Inspect(e, func(n ast.Node) bool {
			if inner, ok := n.(ast.Expr); ok {
				b.exprs[inner] = v
			}
			return true
		})
		return v
	}
	switch e := e.(type) {
	case *ast.Ident:
		return b.ident(e, nil)
	case *ast.SelectorExpr:
		return b.selector(e)
	case *ast.ParenExpr:
		return b.Expr(e.X)
	case *ast.StarExpr:
		return b.Expr(e.X)
	case *ast.SliceExpr:
		return b.Expr(e.X)
	case *ast.IndexExpr:
		return b.index(e.X, e.Index)
	case *ast.IndexListExpr:
		return b.index(e.X, e.Indices...)
	case *ast.TypeAssertExpr:
		if e.Type != nil {
			return b.assert(b.Expr(e.X), b.typeOf(e))
		}
	case *ast.UnaryExpr:
		switch e.Op {
		case token.AND:
			return b.Expr(e.X)
		case token.ARROW:
			return b.Expr(e.X).elem()
		}
		return b.arithmetic(e, e.X)
	case *ast.BinaryExpr:
		return b.binary(e)
	case *ast.CallExpr:
		return b.call(e)
	case *ast.CompositeLit:
		return b.literal(e, nil)
	case *ast.FuncLit:
		v := b.build(b.typeOf(e), place{})
		b.declareFunc(e.Type, v)
		return v
	}
	return nil
}

// ident returns the nodes of a name, with any type arguments written after it.
func (b *Builder) ident(name *ast.Ident, written []ast.Expr) *Value {
	switch obj := b.Info.ObjectOf(name).(type) {
	case *types.Var:
		return b.Object(obj)
	case *types.Func:
		if instance, ok := b.Info.Instances[name]; ok {
			return b.instance(obj, b.typeArgs(name, obj.Signature().TypeParams(), instance.TypeArgs, written))
		}
		return b.Object(obj)
	}
	return nil
}

// typeArgs gives one use of a generic function its own type arguments.
func (b *Builder) typeArgs(name *ast.Ident, params *types.TypeParamList, args *types.TypeList, written []ast.Expr) []*Value {
	values := make([]*Value, args.Len())
	for i := range values {
		values[i] = b.build(args.At(i), place{})
		if i < len(written) {
			b.declare(written[i], values[i])
		} else if values[i] != nil {
			values[i].inferred = true
		}
	}
	for i, v := range values {
		param := params.At(i)
		if term := onlyTerm(param); term != nil && !v.Is(Number) {
			b.link(v, b.build(term, place{pinned: true, typeArgs: values}))
		} else if !v.Is(Struct) && !types.Satisfies(idLike, param.Underlying().(*types.Interface)) {
			b.MarkAll(v, Pinned)
		}
		if b.own(param.Obj().Pkg()) && v != nil {
			inBody := b.build(param, place{})
			b.link(v, inBody)
			var at ast.Expr = name
			if i < len(written) {
				at = written[i]
			}
			b.Boxings = append(b.Boxings, Boxing{at, v, inBody})
		}
	}
	return values
}

func (b *Builder) selector(e *ast.SelectorExpr) *Value {
	sel := b.Info.Selections[e]
	switch {
	case sel == nil:
		return b.ident(e.Sel, nil)
	case sel.Kind() == types.MethodExpr:
		b.MarkAll(b.Object(sel.Obj()), Pinned)
		return nil
	}
	return b.promoted(b.Expr(e.X), sel.Recv(), sel.Index(), sel.Obj())
}

// promoted is like member, for a member at the end of a path of embedded fields.
func (b *Builder) promoted(v *Value, t types.Type, path []int, obj types.Object) *Value {
	var fields []*types.Var
	for _, i := range path[:len(path)-1] {
		embedded := Deref(t).Underlying().(*types.Struct).Field(i)
		v, t, fields = b.member(v, embedded), embedded.Type(), append(fields, embedded)
	}
	if field, ok := obj.(*types.Var); ok {
		return b.embeddedID(b.member(v, obj), append(fields, field))
	}
	return b.member(v, obj)
}

func (b *Builder) index(x ast.Expr, indices ...ast.Expr) *Value {
	if name := lastName(x); name != nil && b.Info.Instances[name].Type != nil {
		return b.ident(name, indices)
	}
	v := b.Expr(x)
	if v.Is(Map) {
		b.assign(indices[0], v.Part(0))
	} else if _, generic := b.typeOf(x).(*types.TypeParam); generic {
		b.assign(indices[0], nil)
	}
	return v.elem()
}

// lastName returns the f of f and of x.f, and otherwise nil.
func lastName(e ast.Expr) *ast.Ident {
	if sel, ok := e.(*ast.SelectorExpr); ok {
		return sel.Sel
	}
	name, _ := e.(*ast.Ident)
	return name
}

func (b *Builder) binary(e *ast.BinaryExpr) *Value {
	switch e.Op {
	case token.EQL, token.NEQ, token.LSS, token.LEQ, token.GTR, token.GEQ:
		b.compare(e.X, e.Y)
		return nil
	case token.ADD, token.SUB:
		// The neighbor of an ID, as in a cursor, is as large as an ID.
		if x := b.Expr(e.X); x.Is(Number) && b.Info.Types[e.Y].Value != nil && b.isUntyped(e.Y) {
			b.assign(e.Y, x)
			return x
		}
	}
	return b.arithmetic(e, e.X, e.Y)
}

// arithmetic returns the result of a calculation, which is not an ID even if it
// has an ID's type.
func (b *Builder) arithmetic(e ast.Expr, operands ...ast.Expr) *Value {
	for _, operand := range operands {
		b.keepType(operand)
	}
	v := b.Fixed(b.typeOf(e))
	if v.Is(Number) {
		b.graph.Marks[v.Node] = b.graph.Marks[v.Node]&^ID | NotID
	}
	return v
}

// keepType converts e back to the type that it has now, should that change.
func (b *Builder) keepType(e ast.Expr) {
	if from := b.Expr(e); from.Is(Number) && !b.has(from.Node, Typed) {
		to := b.Fixed(b.typeOf(e))
		b.Mark(to.Node, NotID)
		b.assign(e, to)
	}
}

// literal returns the nodes of a composite literal. One that leaves out its
// type has those of the element that it is. The literal can be the value of an
// embedded field, which is then the last of outer.
func (b *Builder) literal(e *ast.CompositeLit, v *Value, outer ...*types.Var) *Value {
	if e.Type != nil {
		v = b.build(b.typeOf(e), place{})
		b.declare(e.Type, v)
	}
	b.exprs[e] = v
	element := func(e ast.Expr, to *Value) {
		if inner, ok := e.(*ast.CompositeLit); ok && inner.Type == nil {
			b.literal(inner, to)
		} else {
			b.assign(e, to)
		}
	}
	fields, isStruct := Deref(b.typeOf(e)).Underlying().(*types.Struct)
	for i, elt := range e.Elts {
		var key ast.Expr
		if pair, ok := elt.(*ast.KeyValueExpr); ok {
			key, elt = pair.Key, pair.Value
		}
		if !isStruct {
			if v.Is(Map) {
				element(key, v.Part(0))
			}
			element(elt, v.elem())
			continue
		}
		field, keyed := b.Info.Uses[lastName(key)].(*types.Var)
		if !keyed {
			field = fields.Field(i)
		}
		path := append(slices.Clip(outer), field)
		if inner, ok := elt.(*ast.CompositeLit); ok && field.Embedded() {
			b.literal(inner, nil, path...)
		}
		element(elt, b.embeddedID(b.member(v, field), path))
	}
	return v
}
