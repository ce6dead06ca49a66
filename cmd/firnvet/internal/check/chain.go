package check

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"
)

// A chain is an expression such as db.Where(…).Limit(…).Find(…).
type chain struct {
	whole inspector.Cursor
	calls []*ast.CallExpr // the last one first
	start ast.Expr        // db
}

func chainOf(call call) chain {
	whole := call.cursor
	for is[*ast.SelectorExpr](whole.Parent().Node()) {
		next, ok := whole.Parent().Parent().Node().(*ast.CallExpr)
		if !ok || next.Fun != whole.Parent().Node() {
			break
		}
		whole = whole.Parent().Parent()
	}
	ch := chain{whole: whole, start: whole.Node().(ast.Expr)}
	for is[*ast.CallExpr](ch.start) {
		link := ch.start.(*ast.CallExpr)
		ch.calls, ch.start = append(ch.calls, link), link.Fun
		if method, ok := link.Fun.(*ast.SelectorExpr); ok {
			ch.start = method.X
		}
	}
	return ch
}

// argument returns the first argument of the chain's last call of one of some
// methods, or nil.
func (ch chain) argument(methods ...string) ast.Expr {
	for _, link := range ch.calls {
		if method, ok := link.Fun.(*ast.SelectorExpr); ok && len(link.Args) > 0 && slices.Contains(methods, method.Sel.Name) {
			return link.Args[0]
		}
	}
	return nil
}

// rowOfChain returns the model of the GORM query that a call is part of, or nil.
// It remembers in queries the model of a query that a variable holds.
func (c *checker) rowOfChain(call call, queries map[types.Object]types.Type) types.Type {
	ch := chainOf(call)
	var row types.Type
	if name, ok := ch.start.(*ast.Ident); ok {
		row = queries[c.Info.Uses[name]]
	}
	for _, link := range ch.calls {
		if generic, ok := c.Info.TypeOf(link).(*types.Named); ok && generic.TypeArgs().Len() == 1 {
			row = rowType(generic.TypeArgs().At(0))
		}
	}
	if model := ch.argument("Model"); model != nil {
		row = rowType(c.Info.TypeOf(model))
	}
	if assign, ok := ch.whole.Parent().Node().(*ast.AssignStmt); ok && is[*ast.Ident](assign.Lhs[0]) {
		queries[c.Info.ObjectOf(assign.Lhs[0].(*ast.Ident))] = row
	}
	if value := ch.argument(rowMethods...); row == nil && value != nil && ch.argument("Table", "Raw") == nil {
		return rowType(c.Info.TypeOf(value))
	}
	return row
}

func is[T ast.Node](n ast.Node) bool {
	_, ok := n.(T)
	return ok
}
