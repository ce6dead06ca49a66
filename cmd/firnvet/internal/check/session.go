package check

import (
	"go/ast"
	"go/types"
	"regexp"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var sessionPackage = regexp.MustCompile(`/(sessions?|scs)(/v\d+)?$`)

const registersID = "gob knows an ID type"

// sessions reports an ID that is stored in a session, which gob encodes, or
// asserted to be in one.
func (c *checker) sessions() {
	inSession := map[flow.Node]bool{}
	add := func(v *flow.Value) {
		for part := range v.Contents() {
			inSession[part.Node] = part.Kind == flow.Interface
		}
	}
	for _, call := range c.calls {
		if call.is("encoding/gob", "Register") && isIDType(flow.Deref(c.Info.TypeOf(call.Args[0]))) {
			c.announce(registersID)
		}
		if sessionPackage.MatchString(call.path) {
			add(c.Expr(call.CallExpr))
			for i := range call.Args {
				add(c.Param(call.CallExpr, i))
			}
		}
	}
	for cursor := range c.Root.Preorder((*ast.SelectorExpr)(nil)) {
		sel := cursor.Node().(*ast.SelectorExpr)
		if field, ok := c.Info.Uses[sel.Sel].(*types.Var); ok && c.foreign(field.Pkg()) && sessionPackage.MatchString(field.Pkg().Path()) {
			add(c.Expr(sel))
		}
	}
	propose := func(at ast.Expr, message string) {
		c.Propose(at.Pos(), flow.Candidate{Category: "session", Message: message, Unless: []flow.Fact{c.announced(registersID)}})
	}
	for _, boxing := range c.Boxings {
		if inSession[boxing.To.Node] && isIDType(c.Info.TypeOf(boxing.Expr)) {
			propose(boxing.Expr, "gob refuses an ID in a session, because its type is not registered: store an integer, or call gob.Register")
		}
	}
	for cursor := range c.Root.Preorder((*ast.TypeAssertExpr)(nil)) {
		if e := cursor.Node().(*ast.TypeAssertExpr); e.Type != nil && inSession[nodeOf(c.Expr(e.X))] && isIDType(c.Info.TypeOf(e.Type)) {
			propose(e, "an older session holds an integer, so this assertion fails: read it with the ID's Scan method")
		}
	}
}
