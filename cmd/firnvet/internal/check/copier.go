package check

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// copies follows IDs through jinzhu/copier, which matches fields by name. It reports an ID
// that is copied to a string: copier converts that as string(rune(id)), before it looks
// for any method.
func (c *checker) copies() {
	for _, call := range c.calls {
		if call.path == "github.com/jinzhu/copier" && len(call.Args) >= 2 {
			c.copyStruct(call, c.Info.TypeOf(call.Args[1]), c.Info.TypeOf(call.Args[0]), map[[2]*types.Var]bool{})
		}
	}
}

func (c *checker) copyStruct(call call, from, to types.Type, seen map[[2]*types.Var]bool) {
	sources := modelOf(from)
	for _, col := range modelOf(to) {
		source := sources.find(col.name)
		if source == nil || source.Var == col.Var || col.tag.Get("copier") == "-" || seen[[2]*types.Var{source.Var, col.Var}] {
			continue
		}
		seen[[2]*types.Var{source.Var, col.Var}] = true
		id, copied := c.columnValue(source), c.columnValue(&col)
		for id.Is(flow.List) && copied.Is(flow.List) {
			id, copied = id.Part(0), copied.Part(0)
		}
		switch {
		case !id.Is(flow.Number):
			c.copyStruct(call, source.Type(), col.Type(), seen)
		case !copied.Is(flow.Text):
			c.Relate(id, copied)
		case !mayHaveConverters(call):
			c.report(call, "copier", "copier turns the ID in "+col.Name()+" into a single character: give both fields the same type, or pass a converter",
				fact(id.Node, flow.ID))
		}
	}
}

// mayHaveConverters reports false for Copy, and for options that are written in the call
// with no converters.
func mayHaveConverters(call call) bool {
	if len(call.Args) < 3 {
		return false
	}
	options, ok := call.Args[2].(*ast.CompositeLit)
	return !ok || slices.ContainsFunc(options.Elts, func(e ast.Expr) bool {
		option, keyed := e.(*ast.KeyValueExpr)
		return !keyed || types.ExprString(option.Key) == "Converters"
	})
}
