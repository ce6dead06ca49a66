package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// narrowParses reports an ID that is parsed as a float or as fewer than 64 bits.
// Either the result becomes an ID, or the text was one.
func (c *checker) narrowParses() {
	c.callsOfParsers()
	for _, call := range c.calls {
		if len(call.Args) > 0 && call.path == "strconv" {
			c.parse(call)
		}
		if e := c.printed(call); e != nil {
			source, text := c.Expr(e), c.Expr(call.CallExpr).Node
			if source.Is(flow.Text) || source.Is(flow.Interface) {
				c.Edge(flow.Feeds, source.Node, text)
			} else if source.Is(flow.Number) {
				c.markIf(fact(source.Node, flow.ID), text, flow.IDText)
			}
		}
	}
}

// printed returns the expression whose plain text a call returns, or nil.
func (c *checker) printed(call call) ast.Expr {
	var e ast.Expr
	switch name := call.path + "." + call.fn.Name(); {
	case name == "strconv.Itoa", name == "fmt.Sprint" && len(call.Args) == 1:
		e = call.Args[0]
	case (name == "strconv.FormatInt" || name == "strconv.FormatUint") && len(call.Args) == 2 && c.integer(call.Args[1]) == 10:
		e = call.Args[0]
	case name == "fmt.Sprintf" && len(call.Args) == 2:
		if format, _ := c.text(call.Args[0]); format == "%v" || format == "%d" || format == "%s" {
			e = call.Args[1]
		}
	case name == flow.SQLTypePath+".String":
		if method, ok := call.Fun.(*ast.SelectorExpr); ok {
			e = method.X
		}
	}
	if index, ok := e.(*ast.IndexExpr); ok {
		if key, constant := c.text(index.Index); constant && !flow.NamedLikeID(key) {
			return nil // row["price"]
		}
	}
	return e
}

func (c *checker) parse(call call) {
	text, result := c.Expr(call.Args[0]), c.Expr(call.CallExpr).Part(0)
	base, bits := int64(10), int64(0)
	switch name := call.fn.Name(); {
	case !text.Is(flow.Text):
		return
	case name == "ParseFloat":
		c.report(call, "narrow", "text that can be an ID is parsed as a float, which rounds its last digits: keep an integer of more than 15 digits as text",
			fact(text.Node, flow.IDText))
		return
	case name == "ParseInt" || name == "ParseUint":
		base, bits = c.integer(call.Args[1]), c.integer(call.Args[2])
	case name != "Atoi":
		return
	}
	if base == 10 { // sqltype.Parse has results of the same form
		c.Unpin(result.Node)
		if bits == 0 || bits == 64 {
			c.markParser(call)
		}
		c.Retype(result.Node, c.Replace(call.Fun, flow.SQLTypePath, "Parse"), c.Edit(call.Args[0].End(), call.Rparen, ""))
	}
	if bits <= 0 || bits >= 64 {
		return
	}
	found := flow.Candidate{Category: "narrow", Retype: result.Node}
	found.Message = fmt.Sprintf("an ID is parsed as %d bits, so a large one is refused: use sqltype.Parse", bits)
	var fix []flow.Edit
	if c.Numbers {
		found.Message = fmt.Sprintf("an ID is parsed as %d bits, so a large one is refused: parse 64", bits)
		fix = append(fix, c.Edit(call.Args[2].Pos(), call.Args[2].End(), "64"))
	}
	for _, when := range []flow.Fact{fact(result.Node, flow.ID), fact(text.Node, flow.IDText)} {
		found.If = []flow.Fact{when}
		c.Propose(call.Pos(), found, fix...)
	}
}

// markParser marks a function whose whole body returns a parse of its parameter.
func (c *checker) markParser(call call) {
	if !is[*ast.ReturnStmt](call.cursor.Parent().Node()) {
		return
	}
	decl, ok := call.cursor.Parent().Parent().Parent().Node().(*ast.FuncDecl)
	if !ok || len(decl.Body.List) != 1 {
		return
	}
	if fn := c.Object(c.Info.Defs[decl.Name]); isParser(c.Info.Defs[decl.Name]) && c.Expr(call.Args[0]) == fn.Part(0).Part(0) {
		c.Mark(fn.Part(1).Part(0).Node, flow.Parses|flow.Pinned)
	}
}

// isParser reports whether obj is a function with a signature like strconv.Atoi's.
func isParser(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok {
		return false
	}
	sig := fn.Signature()
	return sig.Recv() == nil && sig.Params().Len() == 1 && sig.Results().Len() == 2 &&
		sig.Params().At(0).Type() == types.Typ[types.String] && isPlainInteger(sig.Results().At(0).Type())
}

// callsOfParsers replaces such a function where it parses an ID. It must keep
// its type for its other callers, and "x.ID, err = f(s)" has no room for a conversion.
func (c *checker) callsOfParsers() {
	for _, call := range c.ownCalls {
		if isParser(call.fn) {
			c.If(fact(nodeOf(c.Object(call.fn).Part(1).Part(0)), flow.Parses), func() {
				c.Retype(nodeOf(c.Expr(call.CallExpr).Part(0)), c.Replace(call.Fun, flow.SQLTypePath, "Parse"))
			})
		}
	}
}

// integer returns the value of a constant, or else -1.
func (c *checker) integer(e ast.Expr) int64 {
	if v := c.Info.Types[e].Value; v != nil {
		n, _ := constant.Int64Val(constant.ToInt(v))
		return n
	}
	return -1
}
