package flow

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"
)

func (b *Builder) statement(c inspector.Cursor) {
	switch n := c.Node().(type) {
	case *ast.AssignStmt:
		if n.Tok == token.ASSIGN || n.Tok == token.DEFINE {
			b.assignAll(n.Lhs, n.Rhs, n.Tok == token.DEFINE)
		} else if v := b.Expr(n.Lhs[0]); v.Is(Number) {
			b.Mark(v.Node, NotID|Pinned)
			b.keepType(n.Rhs[0])
		}
	case *ast.IncDecStmt:
		b.MarkAll(b.Expr(n.X), NotID)
	case *ast.SendStmt:
		b.assign(n.Value, b.Expr(n.Chan).elem())
	case *ast.ReturnStmt:
		b.assignTuple(n.Results, b.enclosingFunc(c).Part(1))
	case *ast.RangeStmt:
		b.rangeOver(n)
	case *ast.SwitchStmt:
		for _, clause := range n.Body.List {
			for _, e := range clause.(*ast.CaseClause).List {
				if n.Tag != nil && !b.Expr(n.Tag).Is(Text) {
					b.assign(e, b.Expr(n.Tag))
				}
			}
		}
	case *ast.TypeSwitchStmt:
		b.typeSwitch(c, n)
	case *ast.CallExpr, *ast.CompositeLit, *ast.FuncLit, *ast.BinaryExpr, *ast.IndexExpr:
		// These have edges even where nothing uses their value.
		if e := n.(ast.Expr); b.Info.Types[e].IsValue() || b.Info.Types[e].IsVoid() {
			b.Expr(e)
		}
	}
}

func (b *Builder) enclosingFunc(c inspector.Cursor) *Value {
	for fn := range c.Enclosing((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		if decl, ok := fn.Node().(*ast.FuncDecl); ok {
			return b.Object(b.Info.Defs[decl.Name])
		}
		return b.Expr(fn.Node().(*ast.FuncLit))
	}
	return nil
}

// assignTuple stores several expressions, or the results of one call.
func (b *Builder) assignTuple(exprs []ast.Expr, to *Value) {
	for i, e := range exprs {
		if from := b.Expr(e); from.Is(Tuple) {
			b.link(from, to)
		} else {
			b.assign(e, to.Part(i))
		}
	}
}

// assignAll handles an assignment, whose new variables may infer their types.
func (b *Builder) assignAll(lhs, rhs []ast.Expr, infer bool) {
	for i, target := range lhs {
		switch {
		case len(lhs) == len(rhs):
			if to, ok := b.target(target, b.Expr(rhs[i]), infer); ok {
				b.assign(rhs[i], to)
			}
		case len(rhs) == 1 && b.Expr(rhs[0]).Is(Tuple):
			b.store(target, b.Expr(rhs[0]).Part(i), infer)
		case len(rhs) == 1 && i == 0: // v, ok
			b.store(target, b.Expr(rhs[0]), infer)
		}
	}
}

// store assigns a value that has no expression of its own.
func (b *Builder) store(target ast.Expr, from *Value, infer bool) {
	if to, ok := b.target(target, from, infer); ok {
		b.link(from, to)
	}
}

// target returns the nodes that from must be assigned to, if any.
func (b *Builder) target(e ast.Expr, from *Value, infer bool) (*Value, bool) {
	name, _ := e.(*ast.Ident)
	obj := b.Info.Defs[name]
	switch {
	case e == nil || name != nil && name.Name == "_" && (obj == nil || infer):
		return nil, false
	case obj == nil || !infer:
		return b.Expr(e), true
	case isLocal(obj) && from.Is(Number) && b.has(from.Node, Typed):
		b.objects[obj] = from // in "n := id % 10", n has an ID's type but is none
		return nil, false
	}
	v := b.Object(obj)
	if v == nil {
		return nil, false
	}
	b.declareName(obj, v)
	inferred := *v
	inferred.inferred = true
	return &inferred, true
}

func (b *Builder) rangeOver(n *ast.RangeStmt) {
	over := b.Expr(n.X)
	key, value := (*Value)(nil), over.elem()
	switch b.typeOf(n.X).Underlying().(type) {
	case *types.Map:
		key = over.Part(0)
	case *types.Chan:
		key = value
	case *types.Signature:
		yield := over.Part(0).Part(0).Part(0)
		key, value = yield.Part(0), yield.Part(1)
	default:
		if over.Is(Number) {
			b.keepType(n.X)
		}
		if n.Key != nil && over.Is(List) {
			b.MarkAll(b.Expr(n.Key), NotID)
		}
	}
	b.store(n.Key, key, n.Tok == token.DEFINE)
	b.store(n.Value, value, n.Tok == token.DEFINE)
}

func (b *Builder) typeSwitch(c inspector.Cursor, n *ast.TypeSwitchStmt) {
	var subject *Value
	for guard := range c.Child(n.Assign).Preorder((*ast.TypeAssertExpr)(nil)) {
		subject = b.Expr(guard.Node().(*ast.TypeAssertExpr).X)
		break
	}
	for _, clause := range n.Body.List {
		obj := b.Info.Implicits[clause]
		v := subject
		for _, typ := range clause.(*ast.CaseClause).List {
			asserted := b.assert(subject, b.typeOf(typ))
			if obj != nil && types.Identical(obj.Type(), b.typeOf(typ)) {
				v = asserted
			}
		}
		b.objects[obj] = v
	}
}

// assert returns the nodes of an interface's value as a t.
func (b *Builder) assert(subject *Value, t types.Type) *Value {
	v := b.Fixed(t)
	if subject == nil {
		return v
	}
	for part := range v.all() {
		switch {
		case part.Kind == Text || part.Kind == Interface:
			b.Edge(Feeds, subject.Node, part.Node)
		case b.has(part.Node, Pinned) && !b.has(part.Node, Typed) && HasInfo(part.Type, types.IsInteger):
			b.Mark(subject.Node, Asserted)
		}
	}
	return v
}
