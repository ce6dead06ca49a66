package check

import (
	"go/ast"
	"go/types"
	"regexp"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var (
	// readsAnyInteger matches the packages that take an ID wherever they take an integer.
	readsAnyInteger = regexp.MustCompile(`^(gorm\.io/|entgo\.io/|reflect$|log/slog$|go\.uber\.org/zap|.*/excelize)`)
	// hexVerb would print the characters of an ID's String method.
	hexVerb = regexp.MustCompile(`%[-+# 0-9]*[xX]`)
)

// libraries keeps a fix from changing what another module does with the values
// that it gets as interfaces: a session store must still return a uint, and a
// test must still find two lists or two pointers equal.
func (c *checker) libraries() {
	for cursor := range c.Root.Preorder((*ast.SelectorExpr)(nil)) {
		sel := cursor.Node().(*ast.SelectorExpr)
		if field, ok := c.Info.Uses[sel.Sel].(*types.Var); ok && c.foreign(field.Pkg()) && !readsAnyInteger.MatchString(field.Pkg().Path()) {
			c.MarkAll(c.Expr(sel), flow.Stored)
		}
	}
	for _, call := range c.calls {
		if encoding(call) != 0 || readsAnyInteger.MatchString(call.path) {
			continue
		}
		// Variadic arguments are for printing or for SQL.
		sig, count := call.fn.Signature(), len(call.Args)
		if sig.Variadic() && !c.printsHex(call) {
			count = min(count, sig.Params().Len()-1)
		}
		var list, pointer *flow.Value
		for i, arg := range call.Args[:count] {
			param, v := c.Param(call.CallExpr, i), c.Expr(arg)
			switch {
			case !param.Is(flow.Interface) || v == nil:
			case list != nil && types.Identical(list.Type, v.Type):
				c.Unify(list, v)
			case list.Is(flow.List) && v.Is(flow.Number):
				c.Relate(list, v)
			case v.Is(flow.Number) && is[*types.Pointer](c.Info.TypeOf(arg).Underlying()):
				if pointer != nil && types.Identical(pointer.Type, v.Type) {
					c.Unify(pointer, v)
				}
				pointer = v
				c.Mark(param.Node, flow.Stored)
			case v.Is(flow.List) || v.Is(flow.Map):
				list = v
				fallthrough
			default:
				c.Mark(param.Node, flow.Stored)
			}
		}
	}
}

func (c *checker) printsHex(call call) bool {
	for _, arg := range call.Args {
		if format, ok := c.text(arg); ok && hexVerb.MatchString(format) {
			return true
		}
	}
	return false
}
