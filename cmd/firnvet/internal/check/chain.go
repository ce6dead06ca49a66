package check

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// A chain is an expression such as db.Where(…).Limit(…).Find(…).
type chain struct {
	whole inspector.Cursor
	calls []*ast.CallExpr // the last one first
	start ast.Expr        // db
}

func chainOf(call call) chain {
	whole := call.cursor
	for is[*ast.SelectorExpr](whole.Parent().Node()) {
		next, ok := whole.Parent().Parent().Node().(*ast.CallExpr)
		if !ok || next.Fun != whole.Parent().Node() {
			break
		}
		whole = whole.Parent().Parent()
	}
	ch := chain{whole: whole, start: whole.Node().(ast.Expr)}
	for is[*ast.CallExpr](ch.start) {
		link := ch.start.(*ast.CallExpr)
		ch.calls, ch.start = append(ch.calls, link), link.Fun
		if method, ok := link.Fun.(*ast.SelectorExpr); ok {
			ch.start = method.X
		}
	}
	return ch
}

// argument returns the first argument of the chain's last call of one of some
// methods, or nil.
func (ch chain) argument(methods ...string) ast.Expr {
	for _, link := range ch.calls {
		if method, ok := link.Fun.(*ast.SelectorExpr); ok && len(link.Args) > 0 && slices.Contains(methods, method.Sel.Name) {
			return link.Args[0]
		}
	}
	return nil
}

// A query says which table a call of GORM is about, as far as that is known.
type query struct {
	row   types.Type // the model
	table string     // given to Table, perhaps with an alias
	named bool       // Model, Table or Raw decides the table, and not the value that is read or written
}

// findQueries follows a query through the variables that hold it.
func (c *checker) findQueries() {
	c.queries = map[*ast.CallExpr]query{}
	held := map[types.Object]query{}
	waiting := map[types.Object][]*ast.CallExpr{} // for a later call to name their table
	for _, call := range c.calls {
		if call.path != flow.GORMPath {
			continue
		}
		ch := chainOf(call)
		start, _ := ch.start.(*ast.Ident)
		from := c.Info.Uses[start]
		q := c.namedQuery(ch, held[from])
		if to := c.assignedTo(ch.whole); to != nil {
			if held[to] = q; !q.named && ch.argument(rowMethods...) == nil {
				waiting[to] = append(waiting[to], call.CallExpr)
				continue
			}
		}
		if value := ch.argument(rowMethods...); !q.named && value != nil {
			q.row = rowType(c.Info.TypeOf(value))
		}
		for _, part := range append(waiting[from], call.CallExpr) {
			c.queries[part] = q
		}
		delete(waiting, from)
	}
}

// namedQuery returns q with the model or the table that a chain names.
func (c *checker) namedQuery(ch chain, q query) query {
	for _, link := range ch.calls {
		if generic, ok := c.Info.TypeOf(link).(*types.Named); ok && generic.TypeArgs().Len() == 1 {
			q.row = rowType(generic.TypeArgs().At(0))
		}
	}
	if model := ch.argument("Model"); model != nil {
		q.row = rowType(c.Info.TypeOf(model))
	}
	if table := ch.argument("Table"); table != nil {
		q.table, _ = c.text(table)
	}
	q.named = q.named || q.row != nil || ch.argument("Model", "Table", "Raw") != nil
	return q
}

// assignedTo returns the variable that gets a call's first result, or nil.
func (c *checker) assignedTo(call inspector.Cursor) types.Object {
	var name *ast.Ident
	switch kind, i := call.ParentEdge(); kind {
	case edge.AssignStmt_Rhs:
		name, _ = call.Parent().Node().(*ast.AssignStmt).Lhs[i].(*ast.Ident)
	case edge.ValueSpec_Values:
		name = call.Parent().Node().(*ast.ValueSpec).Names[i]
	}
	return c.Info.ObjectOf(name)
}

func is[T any](n any) bool {
	_, ok := n.(T)
	return ok
}
