package check

import (
	"cmp"
	"go/ast"
	"go/types"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// associationDeletes reports removing a belongs-to association whose foreign key
// points at an ID. GORM clears the column but not such a field, and runs no callback.
func (c *checker) associationDeletes() {
	for _, call := range c.calls {
		if !call.is(flow.GORMPath, "Delete") || call.receiver() != "Association" {
			continue
		}
		name, _ := c.text(chainOf(call).argument("Association"))
		owner := modelOf(c.queries[call.CallExpr].row)
		field := owner.find(name)
		if field == nil || field.has("many2many") {
			continue
		}
		foreign := owner.find(cmp.Or(field.settings["foreignkey"], name+"ID"))
		if foreign == nil || !is[*types.Pointer](foreign.Type()) || !flow.IsID(flow.Deref(foreign.Type())) || c.assignsAfter(call, foreign.Var) {
			continue
		}
		c.report(call, "association", "GORM leaves "+foreign.Name()+" set in the struct, so the next Save restores the link: "+
			"set it to nil after this call, or make it a sqltype.NullID")
	}
}

func (c *checker) assignsAfter(call call, field *types.Var) bool {
	for cursor := range function(call.cursor).Preorder((*ast.AssignStmt)(nil)) {
		for _, target := range cursor.Node().(*ast.AssignStmt).Lhs {
			if sel, ok := target.(*ast.SelectorExpr); ok && sel.Pos() > call.Pos() && c.Info.Uses[sel.Sel] == field {
				return true
			}
		}
	}
	return false
}
