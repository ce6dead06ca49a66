package check

import (
	"go/ast"
	"go/types"
	"regexp"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var (
	entOrdersKey = regexp.MustCompile(`^(ByID|ID(GT|LT)E?)$`)
	ordersField  = regexp.MustCompile(`^(Asc|Desc|Max|Min|OrderBy(Field)?|(Field)?(GT|LT)E?)$`)
)

// orders lists the Go code that relies on a later row having a larger key.
func (c *checker) orders() {
	list := func(e ast.Expr, keys []flow.Node, when ...flow.Fact) {
		c.reliesOn(e.Pos(), flow.KeyUse{Keys: keys, Order: true}, types.ExprString(e), when...)
	}
	compare := func(e, x, y ast.Expr) {
		if keys := c.numbers(x, y); len(keys) == 2 {
			list(e, keys, fact(keys[0], flow.ID), fact(keys[1], flow.ID))
		}
	}
	for cursor := range c.sourceNodes((*ast.BinaryExpr)(nil), (*ast.SelectorExpr)(nil)) {
		switch n := cursor.Node().(type) {
		case *ast.BinaryExpr:
			if mirrored(n.Op) != n.Op {
				compare(n, n.X, n.Y)
			}
		case *ast.SelectorExpr:
			obj := c.Info.Uses[n.Sel]
			table := entTable(obj.Pkg())
			call, _ := cursor.Parent().Node().(*ast.CallExpr)
			switch {
			case table == "":
			case entOrdersKey.MatchString(obj.Name()) && (call == nil || len(call.Args) != 1 || c.Info.Types[call.Args[0]].Value == nil):
				list(n, []flow.Node{c.keyNode(table, "")})
			case obj.Name() == "FieldID" && call != nil && ordersField.MatchString(calleeName(call)):
				list(call, []flow.Node{c.keyNode(table, "")})
			}
		}
	}
	for _, call := range c.calls {
		if key := modelOf(c.queries[call.CallExpr].row).key(); call.is(flow.GORMPath, "Last") && key != nil {
			c.reliesOn(call.Lparen, flow.KeyUse{Keys: []flow.Node{nodeOf(c.columnValue(key))}, Order: true}, "Last")
		} else if call.is("cmp", "Compare", "Less") && len(call.Args) == 2 {
			compare(call.CallExpr, call.Args[0], call.Args[1])
		} else if call.is("slices", "Sort", "Sorted", "Min", "Max") {
			sorted := ast.Expr(call.CallExpr)
			if call.fn.Name() == "Sort" { // It has no result.
				sorted = call.Args[0]
			}
			for v := range c.Expr(sorted).Contents() {
				list(call.CallExpr, []flow.Node{v.Node})
			}
		}
	}
}

func calleeName(call *ast.CallExpr) string {
	if method, ok := call.Fun.(*ast.SelectorExpr); ok {
		return method.Sel.Name
	}
	return ""
}
