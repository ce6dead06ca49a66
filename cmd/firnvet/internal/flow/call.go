package flow

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"
)

func (b *Builder) call(e *ast.CallExpr) *Value {
	if b.Info.Types[e.Fun].IsType() {
		return b.conversion(e)
	}
	fn := b.Expr(e.Fun)
	switch callee := typeutil.Callee(b.Info, e).(type) {
	case *types.Builtin:
		return b.builtin(e, callee.Name())
	case *types.Func:
		if b.own(callee.Pkg()) {
			fn = b.atCall(e, fn, b.Object(callee))
			b.passReceiver(e, callee)
		}
	}
	b.calls[e] = fn
	for i, arg := range e.Args {
		if from := b.Expr(arg); from.Is(Tuple) {
			for j, part := range from.parts {
				b.link(part, b.Param(e, j))
			}
		} else {
			b.assign(arg, b.Param(e, i))
		}
	}
	if results := fn.Part(1); results == nil || len(results.parts) != 1 {
		return results
	}
	return fn.Part(1).Part(0)
}

// receiver returns the nodes of a method's receiver, if that is a number.
func (b *Builder) receiver(fn *types.Func) *Value {
	if recv := fn.Signature().Recv(); recv != nil && HasInfo(Deref(recv.Type()), types.IsInteger) {
		return b.build(recv.Type(), place{name: b.name(fn.Origin()) + " receiver", pinned: true})
	}
	return nil
}

// passReceiver follows a number into its own method, as in n.ID.Uint64().
func (b *Builder) passReceiver(call *ast.CallExpr, fn *types.Func) {
	method, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if recv := b.receiver(fn); ok && recv != nil && b.Info.Types[method.X].IsValue() {
		b.Relate(b.Expr(method.X), b.atCall(call, recv, recv))
	}
}

// Param returns the nodes that a call's argument i is assigned to.
func (b *Builder) Param(call *ast.CallExpr, i int) *Value {
	params := b.calls[call].Part(0)
	sig, ok := b.typeOf(call.Fun).Underlying().(*types.Signature)
	if ok && sig.Variadic() && !call.Ellipsis.IsValid() && i >= sig.Params().Len()-1 {
		return params.Part(sig.Params().Len() - 1).elem()
	}
	return params.Part(i)
}

// atCall gives one call its own copy of the numbers that a function declares,
// so that a helper which is passed an ID here can be passed a count elsewhere.
func (b *Builder) atCall(call *ast.CallExpr, v, declared *Value) *Value {
	if v == nil || declared == nil {
		return v
	}
	own := *v
	if v.Kind == Number && v.Node == declared.Node && !b.has(v.Node, Typed) {
		own.Node = b.Node("")
		b.graph.Edges = append(b.graph.Edges, Edge{Kind: Calls, From: own.Node, To: v.Node, Pos: call.Lparen})
	}
	own.parts = make([]*Value, len(v.parts))
	for i, part := range v.parts {
		own.parts[i] = b.atCall(call, part, declared.Part(i))
	}
	return &own
}

// isConversion reports whether e converts to a number.
func (b *Builder) isConversion(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	return ok && b.Info.Types[call.Fun].IsType() && HasInfo(b.typeOf(call), types.IsInteger|types.IsFloat) && !b.silenced(call.Pos())
}

func (b *Builder) conversion(e *ast.CallExpr) *Value {
	arg := e.Args[0]
	from, to := b.Expr(arg), b.build(b.typeOf(e), place{})
	switch {
	case b.isConversion(e):
		if value := b.Info.Types[e].Value; value != nil && !fitsID(value) {
			b.Mark(to.Node, Pinned)
		} else if value == nil && from.Is(Number) {
			b.Edge(Equal, from.Node, to.Node)
		}
		b.retypeConversion(e, from, to)
	case HasInfo(b.typeOf(e), types.IsNumeric):
		return nil // silenced
	case to.Is(Text) && from.Is(Number):
		b.keepType(arg)
	default:
		b.declare(e.Fun, to)
		b.assign(arg, to)
	}
	return to
}

func (b *Builder) builtin(e *ast.CallExpr, name string) *Value {
	if len(e.Args) == 0 {
		return nil
	}
	first := e.Args[0]
	switch name {
	case "make", "new":
		v := b.build(b.typeOf(e), place{})
		if b.Info.Types[first].IsType() {
			b.declare(first, v)
		} else if v != nil {
			v.inferred = true
			b.assign(first, v)
		}
		return v
	case "min", "max":
		v := b.build(b.typeOf(e), place{})
		for _, arg := range e.Args {
			b.assign(arg, v)
		}
		return v
	case "append":
		list := b.Expr(first)
		for _, arg := range e.Args[1:] {
			if e.Ellipsis.IsValid() {
				b.assign(arg, list)
			} else {
				b.assign(arg, list.elem())
			}
		}
		return list
	case "copy":
		b.assign(e.Args[1], b.Expr(first))
	case "delete":
		b.assign(e.Args[1], b.Expr(first).Part(0))
	case "len", "cap":
		return b.arithmetic(e)
	}
	return nil
}
