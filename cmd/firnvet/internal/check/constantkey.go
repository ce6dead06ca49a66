package check

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// constantKeys reports a constant that is compared with a key, or used as one.
func (c *checker) constantKeys() {
	for cursor := range c.sourceNodes() {
		e, _ := cursor.Node().(ast.Expr)
		to, ok := c.Destinations[e]
		if !ok || c.inRecord(cursor) {
			continue
		}
		value, op := c.integer(e), token.EQL
		if binary, ok := cursor.Parent().Node().(*ast.BinaryExpr); ok {
			if op = binary.Op; binary.X == e {
				op = mirrored(op)
			}
		}
		problem := constantProblem(op.String(), value)
		if problem == "" || isArithmetic(op) {
			continue
		}
		if key := c.insertedKey(cursor); key != 0 && !c.InTest(e.Pos()) {
			c.Graph().Presets = append(c.Graph().Presets, flow.Preset{Key: key, Value: value})
		}
		c.reliesOn(e.Pos(), keyUse(op.String(), value, nodeOf(to), c.Expr(e).Node), "the constant "+types.ExprString(e)+problem)
	}
}

func isBound(op string) bool {
	return op != "<>" && strings.ContainsAny(op, "<>") || strings.EqualFold(op, "between")
}

// keyUse lets a preset key excuse a constant, but not a bound: that is about other rows too.
func keyUse(op string, value int64, keys ...flow.Node) flow.KeyUse {
	if isBound(op) {
		value = 0
	}
	return flow.KeyUse{Keys: keys, Constant: value}
}

// constantProblem says what is wrong with "key op value", or returns "".
func constantProblem(op string, value int64) string {
	switch {
	case value <= 0, value == 1 && (op == "<" || op == ">="): // a test for zero
	case isBound(op) && value < 1<<53-1:
		return " is a bound for a key, but Firn's keys are large: use another column"
	case value < 1e9: // a larger one is chosen so that no row has it
		return " is used as a key, but Firn's keys do not start at 1: insert the row with that key, or find it by another column"
	}
	return ""
}

// inRecord reports whether a constant is in a list such as []int{id, kind}, outside a query.
func (c *checker) inRecord(constant inspector.Cursor) bool {
	list, ok := constant.Parent().Node().(*ast.CompositeLit)
	if !ok || !c.Expr(list).Is(flow.List) || len(c.numbers(list.Elts...)) == 0 {
		return false
	}
	call, _ := constant.Parent().Parent().Node().(*ast.CallExpr)
	_, inQuery := c.queries[call]
	return !inQuery
}

// mirrored returns the operator that means the same with its operands swapped.
func mirrored(op token.Token) token.Token {
	ordered := []token.Token{token.LSS, token.LEQ, token.GEQ, token.GTR}
	if i := slices.Index(ordered, op); i >= 0 {
		return ordered[len(ordered)-1-i]
	}
	return op
}

// insertedKey returns the key of the table in which a constant becomes a new row's key, or 0.
func (c *checker) insertedKey(constant inspector.Cursor) flow.Node {
	switch parent := constant.Parent().Node().(type) {
	case *ast.CallExpr:
		if method, ok := parent.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "SetID" {
			if builder, ok := flow.Deref(c.Info.TypeOf(method.X)).(*types.Named); ok {
				if entity := builder.Obj().Pkg().Scope().Lookup(strings.TrimSuffix(builder.Obj().Name(), "Create")); entity != nil {
					return c.keyIfField(entity.Type(), nil)
				}
			}
		}
	case *ast.KeyValueExpr:
		name, _ := parent.Key.(*ast.Ident)
		for literal := range constant.Enclosing((*ast.CompositeLit)(nil)) {
			row := c.Info.TypeOf(literal.Node().(ast.Expr))
			if key := c.keyIfField(row, c.Info.Uses[name]); key != 0 && name != nil && c.creates(constant, row) {
				return key
			}
		}
	case *ast.AssignStmt:
		if field, ok := parent.Lhs[0].(*ast.SelectorExpr); ok && len(parent.Lhs) == 1 && c.creates(constant, c.Info.TypeOf(field.X)) {
			return c.keyIfField(c.Info.TypeOf(field.X), c.Info.Uses[field.Sel])
		}
	}
	return 0
}

// keyIfField returns the node of a model's key, provided that field is that key or nil.
func (c *checker) keyIfField(row types.Type, field types.Object) flow.Node {
	if key := modelOf(row).key(); key != nil && (field == nil || field == key.Var) {
		return nodeOf(c.columnValue(key))
	}
	return 0
}

// creates reports whether the function around a constant has GORM insert a model,
// and the constant is not in another of its queries.
func (c *checker) creates(constant inspector.Cursor, row types.Type) (found bool) {
	for _, call := range c.calls {
		for _, arg := range call.Args {
			switch {
			case call.path != flow.GORMPath || !function(constant).Contains(call.cursor):
			case call.is(flow.GORMPath, "Create", "CreateInBatches", "Save", "FirstOrCreate", "Attrs"):
				found = found || rowType(row) != nil && types.Identical(rowType(c.Info.TypeOf(arg)), rowType(row))
			case call.cursor.Child(arg).Contains(constant):
				return false
			}
		}
	}
	return found
}
