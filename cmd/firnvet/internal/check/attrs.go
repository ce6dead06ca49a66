package check

import (
	"go/ast"
	"go/types"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// floatAttrs reports a float that Attrs or Assign puts in an ID field. GORM
// converts it before any callback can refuse it.
func (c *checker) floatAttrs() {
	for _, call := range c.calls {
		if !call.is(flow.GORMPath, "Attrs", "Assign") || len(call.Args) == 0 {
			continue
		}
		columns := modelOf(c.queries[call.CallExpr].row)
		named := func(name, value ast.Expr) {
			text, _ := c.text(name)
			if col := columns.find(text); col != nil {
				c.floatAttr(value, c.Expr(value), col)
			}
		}
		switch literal, ok := call.Args[0].(*ast.CompositeLit); {
		case !c.Expr(call.Args[0]).Is(flow.Map):
			named(call.Args[0], call.Args[len(call.Args)-1])
		case ok:
			for _, elt := range literal.Elts {
				named(elt.(*ast.KeyValueExpr).Key, elt.(*ast.KeyValueExpr).Value)
			}
		default:
			for _, col := range columns {
				c.floatAttr(call.Args[0], c.Expr(call.Args[0]).Part(1), &col)
			}
		}
	}
}

func (c *checker) floatAttr(at ast.Expr, v *flow.Value, col *column) {
	var isFloat flow.Fact
	switch {
	case v.Is(flow.Interface):
		isFloat = fact(v.Node, flow.Decoded)
	case !v.Is(flow.Number) || !flow.HasInfo(v.Type, types.IsFloat):
		return
	}
	c.report(at, "narrow", types.ExprString(at)+" can put a float in "+col.Name()+", which rounds its last digits: decode into a struct with ID types",
		isFloat, fact(nodeOf(c.columnValue(col)), flow.ID))
}
