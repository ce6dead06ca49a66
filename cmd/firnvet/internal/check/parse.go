package check

import (
	"fmt"
	"go/ast"
	"go/constant"
	"slices"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// narrowParses reports an ID that is parsed as a float or as fewer than 64 bits.
// Either the result becomes an ID, or the text was one.
func (c *checker) narrowParses() {
	idText := c.Node("")
	c.Mark(idText, flow.IDText)
	for _, call := range c.calls {
		if len(call.Args) > 0 && call.path == "strconv" {
			c.parse(call)
		}
		if e := c.printed(call); e != nil {
			source, text := c.Expr(e), c.Expr(call.CallExpr).Node
			if source.Is(flow.Text) || source.Is(flow.Interface) {
				c.Edge(flow.Feeds, source.Node, text)
			} else if source.Is(flow.Number) {
				c.If(fact(source.Node, flow.ID), func() { c.Edge(flow.Feeds, idText, text) })
			}
		}
		// A row that is read into a map has its key among the values.
		if call.path == flow.GORMPath && slices.Contains([]string{"Find", "Scan", "First", "Take"}, call.fn.Name()) && len(call.Args) > 0 {
			for v := range c.Expr(call.Args[0]).Contents() {
				if v.Is(flow.Interface) && v != c.Expr(call.Args[0]) {
					c.If(fact(c.Node("column id"), flow.ID), func() { c.Edge(flow.Feeds, idText, v.Node) })
				}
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
		c.Propose(call.Pos(), flow.Candidate{
			Category: "narrow",
			Message:  "text that can be an ID is parsed as a float, which rounds its last digits: keep an integer of more than 15 digits as text",
			If:       []flow.Fact{fact(text.Node, flow.IDText)},
		})
		return
	case name == "ParseInt" || name == "ParseUint":
		base, bits = c.integer(call.Args[1]), c.integer(call.Args[2])
	case name != "Atoi":
		return
	}
	if base == 10 { // sqltype.Parse has results of the same form
		c.Unpin(result.Node)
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

// integer returns the value of a constant, or else -1.
func (c *checker) integer(e ast.Expr) int64 {
	if v := c.Info.Types[e].Value; v != nil {
		n, _ := constant.Int64Val(constant.ToInt(v))
		return n
	}
	return -1
}
