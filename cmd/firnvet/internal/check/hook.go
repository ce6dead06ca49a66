package check

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// beforeHooks reports a GORM hook that uses its row's key before there is one.
func (c *checker) beforeHooks() {
	for cursor := range c.Root.Preorder((*ast.FuncDecl)(nil)) {
		hook := cursor.Node().(*ast.FuncDecl)
		if hook.Recv == nil || len(hook.Recv.List[0].Names) == 0 || hook.Name.Name != "BeforeCreate" && hook.Name.Name != "BeforeSave" {
			continue
		}
		row := c.Info.Defs[hook.Recv.List[0].Names[0]]
		key := modelOf(row.Type()).key()
		if key == nil || !c.columnValue(key).Is(flow.Number) || slices.ContainsFunc(c.calls, func(call call) bool {
			return call.is(flow.GORMIDPath, "Key") && cursor.Contains(call.cursor)
		}) {
			continue
		}
		var uses []inspector.Cursor
		for use := range cursor.Preorder((*ast.SelectorExpr)(nil)) {
			sel := use.Node().(*ast.SelectorExpr)
			if name, ok := sel.X.(*ast.Ident); ok && c.Info.Uses[name] == row && c.Info.Uses[sel.Sel] == key.Var {
				uses = append(uses, use)
			}
		}
		if len(uses) > 0 && !slices.ContainsFunc(uses, c.expectsZero) {
			c.report(uses[0].Node(), "hook", "a new row's key is still zero in "+hook.Name.Name+": get it with gormid.Key(tx)",
				fact(c.columnValue(key).Node, flow.ID))
		}
	}
}

// expectsZero reports whether a use of a key sets it, compares it with zero, or
// is in a condition such as "id <> ?", which is right for a new row too.
func (c *checker) expectsZero(key inspector.Cursor) bool {
	switch parent := key.Parent().Node().(type) {
	case *ast.AssignStmt:
		return slices.Contains(parent.Lhs, key.Node().(ast.Expr))
	case *ast.BinaryExpr:
		return slices.ContainsFunc([]ast.Expr{parent.X, parent.Y}, func(e ast.Expr) bool {
			v := c.Info.Types[e].Value
			return v != nil && constant.Compare(v, token.EQL, constant.MakeInt64(0))
		})
	case *ast.CallExpr:
		return slices.ContainsFunc(c.calls, func(call call) bool { return call.CallExpr == parent && conditions(call) != nil })
	}
	return false
}
