package check

import (
	"go/ast"
	"go/types"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// conditionsAt gives the argument at which the condition of a GORM method starts.
var conditionsAt = map[string]int{
	"Where": 0, "Or": 0, "Not": 0, "Having": 0,
	"First": 1, "Take": 1, "Last": 1, "Find": 1, "Delete": 1, "FirstOrInit": 1, "FirstOrCreate": 1, "Preload": 1,
}

// conditions returns the arguments of a call that GORM reads as a condition.
func conditions(call call) []ast.Expr {
	if at, ok := conditionsAt[call.fn.Name()]; ok && call.path == flow.GORMPath && len(call.Args) > at && call.receiver() != "Association" {
		return call.Args[at:]
	}
	return nil
}

// inlineConditions reports the values that GORM does not take for keys when
// they are a whole condition, as in db.First(&user, id).
func (c *checker) inlineConditions() {
	for _, boxing := range c.Boxings {
		if boxing.From.Is(flow.List) && boxing.From.Part(0).Is(flow.Struct) && isStructKey(boxing.From.Part(0).Type) {
			c.Mark(boxing.To.Node, flow.StructKeys)
		}
	}
	for _, call := range c.calls {
		args := conditions(call)
		if len(args) != 1 || call.Ellipsis.IsValid() {
			continue
		}
		param, label := c.Param(call.CallExpr, len(call.Args)-1), types.ExprString(args[0])
		if !param.Is(flow.Interface) {
			continue
		}
		c.report(args[0], "condition", label+" is a string from a request, which GORM runs as SQL unless it is a number: pass the result of sqltype.Parse",
			fact(param.Node, flow.Request))
		c.report(args[0], "condition", label+` holds struct keys, which GORM takes for rows: write "id IN ?" before it, or use sqltype.Of for the key`,
			fact(param.Node, flow.StructKeys))
	}
}
