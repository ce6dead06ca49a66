package check

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// narrowNumbers reports an ID in a float or in fewer than 64 bits.
func (c *checker) narrowNumbers() {
	for _, s := range c.structs {
		for _, f := range s.fields {
			for v := range f.value.Contents() {
				if c.isNarrow(v.Type) {
					c.narrow(f.Pos(), v, v, "%s holds an ID in type %s, which %s: use %s", f.label)
				}
			}
		}
	}
	for cursor := range c.Root.Preorder((*ast.CallExpr)(nil)) {
		if e := cursor.Node().(*ast.CallExpr); c.Info.Types[e.Fun].IsType() && c.Info.Types[e].Value == nil {
			c.narrowConversion(cursor, e)
		}
	}
}

func (c *checker) isNarrow(t types.Type) bool {
	return flow.HasInfo(t, types.IsFloat) || flow.HasInfo(t, types.IsInteger) && c.Sizes.Sizeof(t) < 8
}

// narrow proposes a finding if id turns out to be an ID. The format takes the
// subject, the narrow type, what is wrong with it and the type to use.
func (c *checker) narrow(pos token.Pos, id, narrow *flow.Value, format, subject string) {
	problem := fmt.Sprintf("has only %d bits", 8*c.Sizes.Sizeof(narrow.Type))
	if flow.HasInfo(narrow.Type, types.IsFloat) {
		problem = "rounds its last digits"
	}
	c.Propose(pos, flow.Candidate{
		Category: "narrow",
		Message:  fmt.Sprintf(format, subject, c.typeName(narrow.Type), problem, c.idType()),
		If:       []flow.Fact{fact(id.Node, flow.ID)},
		Retype:   narrow.Node,
	})
}

func (c *checker) narrowConversion(cursor inspector.Cursor, e *ast.CallExpr) {
	from, to := c.Expr(e.Args[0]), c.Expr(e)
	if !from.Is(flow.Number) || !to.Is(flow.Number) {
		return
	}
	operand := types.ExprString(e.Args[0])
	switch fromNarrow, toNarrow := c.isNarrow(from.Type), c.isNarrow(to.Type); {
	case toNarrow && !fromNarrow && !onlyLowBitsUsed(cursor):
		c.narrow(e.Pos(), from, to, "the ID %s is converted to %s, which %s: use %s, or text", operand)
	case fromNarrow && !toNarrow:
		c.narrow(e.Pos(), to, from, "an ID is made from %s, of type %s, which %s: carry it as %s, or as text", operand)
	}
}

// onlyLowBitsUsed reports whether an expression is the x of x % n or x & mask.
func onlyLowBitsUsed(cursor inspector.Cursor) bool {
	parent, ok := cursor.Parent().Node().(*ast.BinaryExpr)
	return ok && (parent.Op == token.REM || parent.Op == token.AND)
}
