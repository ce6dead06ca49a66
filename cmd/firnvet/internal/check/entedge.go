package check

import (
	"go/ast"
	"go/types"
	"regexp"
	"strings"

	"github.com/jinzhu/inflection"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var (
	entBuilder = regexp.MustCompile(`^(.+?)(Create|Update|UpdateOne)$`)
	addsEdges  = regexp.MustCompile(`^Add(.+?)(IDs)?$`)
)

// entEdgeSchemas reports adding an edge through an edge schema whose key Firn
// fills. Ent runs no hook for such a row.
func (c *checker) entEdgeSchemas() {
	// Ent writes: if nodes := c.mutation.TeamsIDs(); … { … createE := &SeatCreate{…} }
	for cursor := range c.Root.Preorder((*ast.AssignStmt)(nil)) {
		assign := cursor.Node().(*ast.AssignStmt)
		if name, ok := assign.Lhs[0].(*ast.Ident); !ok || name.Name != "createE" || !c.fromEnt(name.Pos()) {
			continue
		}
		row := c.Types.Scope().Lookup(strings.TrimSuffix(c.typeName(flow.Deref(c.Info.TypeOf(assign.Rhs[0]))), "Create"))
		branch, ok := cursor.Parent().Parent().Node().(*ast.IfStmt)
		if !ok || row == nil || !hasFirnKey(row.Type()) {
			continue
		}
		for _, call := range c.ownCalls {
			if edge, ok := strings.CutSuffix(call.fn.Name(), "IDs"); ok && call.cursor.Parent().Node() == branch.Init {
				c.announce(edgeName(call.path, strings.TrimSuffix(call.receiver(), "Mutation"), edge))
			}
		}
	}
	for _, call := range c.ownCalls {
		builder, method := entBuilder.FindStringSubmatch(call.receiver()), addsEdges.FindStringSubmatch(call.fn.Name())
		if builder == nil || method == nil || c.Generated(call.Pos()) {
			continue
		}
		edge := method[1]
		if method[2] != "" {
			edge = inflection.Plural(edge) // AddTeamIDs
		}
		c.report(ast.Unparen(call.Fun).(*ast.SelectorExpr).Sel, "entedge", call.fn.Name()+" runs no hook for its edge schema, whose key then stays empty: create that row directly",
			c.announced(edgeName(call.path, builder[1], edge)))
	}
}

func edgeName(path, entity, edge string) string {
	return "edge schema of " + path + "." + entity + "." + strings.ToLower(edge)
}

func hasFirnKey(entity types.Type) bool {
	key := modelOf(entity).find("id")
	return key != nil && (isIDType(key.Type()) || key.tag.Get("entid") != "")
}
