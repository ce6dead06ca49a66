package check

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const (
	haveGaps   = ", but Firn's keys are large and have wide gaps: "
	calculates = " calculates with a key" + haveGaps + "query or count the rows, or use another column"
)

// calculations reports code that needs keys to be small or to have few gaps.
func (c *checker) calculations() {
	for cursor := range c.sourceNodes() {
		switch n := cursor.Node().(type) {
		case *ast.BinaryExpr:
			outer := cursor.Parent()
			for is[*ast.ParenExpr](outer.Node()) {
				outer = outer.Parent()
			}
			if whole, ok := outer.Node().(*ast.BinaryExpr); isArithmetic(n.Op) && (!ok || !isArithmetic(whole.Op)) {
				c.reliesOn(n.OpPos, flow.KeyUse{Keys: c.operands(n)}, types.ExprString(n)+calculates)
			}
		case *ast.IncDecStmt:
			c.reliesOn(n.TokPos, flow.KeyUse{Keys: c.numbers(n.X), Counts: true}, types.ExprString(n.X)+n.Tok.String()+calculates)
		case *ast.AssignStmt:
			if token.ADD_ASSIGN <= n.Tok && n.Tok <= token.AND_NOT_ASSIGN && isArithmetic(n.Tok-token.ADD_ASSIGN+token.ADD) {
				c.reliesOn(n.TokPos, flow.KeyUse{Keys: c.numbers(n.Lhs[0], n.Rhs[0]), Counts: true},
					types.ExprString(n.Lhs[0])+" "+n.Tok.String()+" "+types.ExprString(n.Rhs[0])+calculates)
			}
		case *ast.RangeStmt:
			if flow.HasInfo(c.Info.TypeOf(n.X), types.IsInteger) {
				c.reliesOn(n.Range, flow.KeyUse{Keys: c.numbers(n.X, n.Key)}, "this loop counts through a range of keys"+haveGaps+"query the rows")
			}
		case *ast.IndexExpr:
			if x := c.Info.Types[n.X]; x.IsValue() && !c.Expr(n.X).Is(flow.Map) && !c.Expr(n.X).Is(flow.Func) && c.Info.Types[n.Index].IsValue() {
				c.amount(n.Lbrack, "an index", "use a map", n.Index)
			}
		case *ast.SliceExpr:
			c.amount(n.Lbrack, "an index", "use a map", n.Low, n.High, n.Max)
		case *ast.CallExpr:
			switch fun := c.Info.Types[n.Fun]; {
			case fun.IsBuiltin() && types.ExprString(n.Fun) == "make":
				c.amount(n.Lparen, "a size", "use a map, or count the rows", n.Args[1:]...)
			case fun.IsType() && flow.IsNamed(fun.Type, "time", "Duration") && !isOperand(cursor.Parent().Node()):
				c.amount(n.Lparen, "a duration", "use another column", n.Args[0])
			}
		}
	}
}

// isArithmetic leaves out the operators that hash a key or pick its low bits, as id % n does.
func isArithmetic(op token.Token) bool {
	switch op {
	case token.ADD, token.SUB, token.MUL, token.QUO, token.SHL, token.SHR, token.OR:
		return true
	}
	return false
}

// isOperand reports whether the parent of an expression calculates with it.
func isOperand(parent ast.Node) bool {
	binary, ok := parent.(*ast.BinaryExpr)
	return ok && (isArithmetic(binary.Op) || binary.Op == token.REM)
}

// operands returns the numbers that go into a calculation.
func (c *checker) operands(e ast.Expr) []flow.Node {
	if binary, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && isArithmetic(binary.Op) {
		return append(c.operands(binary.X), c.operands(binary.Y)...)
	}
	return c.numbers(e)
}

// amount reports a key that says how many or how long. A calculation has its own finding.
func (c *checker) amount(pos token.Pos, what, remedy string, exprs ...ast.Expr) {
	for _, e := range exprs {
		if e != nil && !is[*ast.BinaryExpr](ast.Unparen(e)) {
			c.reliesOn(pos, flow.KeyUse{Keys: c.numbers(e)}, "the key "+types.ExprString(e)+" is used as "+what+haveGaps+remedy)
		}
	}
}
