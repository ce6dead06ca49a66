package check

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// definedTypes reports "type T sqltype.ID", which has none of an ID's methods.
func (c *checker) definedTypes() {
	for cursor := range c.Root.Preorder((*ast.TypeSpec)(nil)) {
		spec := cursor.Node().(*ast.TypeSpec)
		from := c.Info.TypeOf(spec.Type)
		defined, ok := c.Info.Defs[spec.Name].Type().(*types.Named)
		if !ok || spec.Assign.IsValid() || !flow.IsID(from) && !flow.IsSQLType(from, "NullID") || hasMethod(defined, marshalers...) {
			continue
		}
		// A key for one model stays a type of its own.
		want := types.ExprString(spec.Type)
		fix := []flow.Edit{c.Edit(spec.Type.Pos(), spec.Type.Pos(), "= ")}
		row := strings.TrimSuffix(spec.Name.Name, "ID")
		if _, exists := c.Types.Scope().Lookup(row).(*types.TypeName); exists && row != spec.Name.Name && flow.IsSQLType(from, "ID") {
			want = "sqltype.Of[" + row + "]"
			fix = append(fix, c.Replace(spec.Type, flow.SQLTypePath, "Of["+row+"]"))
		}
		if defined.NumMethods() > 0 {
			fix = nil // an alias cannot have methods
		}
		c.Propose(spec.Name.Pos(), flow.Candidate{
			Category: "definedtype",
			Message: fmt.Sprintf("%s has none of the methods of %s, so it is not a string in JSON and Firn does not fill it: write type %[1]s = %[3]s",
				spec.Name.Name, c.typeName(from), want),
		}, fix...)
	}
}
