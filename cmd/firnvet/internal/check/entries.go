package check

import (
	"go/ast"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// entries follows IDs through a request's context and a token's claims, where
// one key holds one thing all through a program.
func (c *checker) entries() {
	relate := func(key ast.Expr, v *flow.Value) {
		if name, ok := c.text(key); ok && v.Is(flow.Number) {
			c.Edge(flow.Equal, v.Node, c.Node("entry "+name))
		}
	}
	keys := map[ast.Expr]ast.Expr{} // by the expression that reads the entry
	for _, call := range c.calls {
		switch name := call.fn.Name(); {
		case !strings.EqualFold(call.receiver(), "Context") || len(call.Args) == 0:
		case name == "Set" && len(call.Args) == 2:
			relate(call.Args[0], c.Expr(call.Args[1]))
		case strings.Contains(name, "Get"):
			relate(call.Args[0], c.Expr(call.CallExpr))
			keys[call.CallExpr] = call.Args[0]
		}
	}
	for cursor := range c.Root.Preorder((*ast.TypeAssertExpr)(nil)) {
		assertion := cursor.Node().(*ast.TypeAssertExpr)
		read := ast.Unparen(assertion.X)
		if index, ok := read.(*ast.IndexExpr); ok && strings.HasSuffix(c.Info.TypeOf(index.X).String(), "Claims") {
			keys[read] = index.Index
		}
		if keys[read] != nil && assertion.Type != nil {
			relate(keys[read], c.Expr(assertion))
		}
	}
}
