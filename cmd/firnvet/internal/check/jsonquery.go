package check

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// jsonQueries reports a search for a number in a JSON column that holds IDs as strings.
func (c *checker) jsonQueries() {
	for _, s := range c.structs {
		for _, col := range modelOf(s.typ) {
			if !c.fromEnt(s.syntax.Pos()) && !col.has("serializer") && !hasMethod(col.Type(), "Scan") {
				continue
			}
			if parts := jsonParts(col.Type(), nil)[1:]; slices.ContainsFunc(parts, isIDType) {
				c.announce("IDs in the JSON of " + col.name)
			} else if slices.ContainsFunc(parts, func(t types.Type) bool { return flow.HasInfo(t, types.IsInteger) && c.Sizes.Sizeof(t) == 8 }) {
				c.announce("numbers in the JSON of " + col.name)
			}
		}
	}
	for _, call := range c.calls {
		switch {
		case call.is("gorm.io/datatypes", "Contains", "In", "Equals") && len(call.Args) > 0:
			c.jsonQuery(chainOf(call).argument("JSONQuery", "JSONArrayQuery"), call.Args[0])
		case call.path == flow.EntPath+"/dialect/sql/sqljson" && strings.HasPrefix(call.fn.Name(), "Value") && len(call.Args) > 1:
			c.jsonQuery(call.Args[0], call.Args[1])
		}
	}
}

func (c *checker) jsonQuery(column, value ast.Expr) {
	if list, ok := value.(*ast.CompositeLit); ok && c.Expr(list).Is(flow.List) {
		for _, elt := range list.Elts {
			c.jsonQuery(column, elt)
		}
		return
	}
	name, _ := c.text(column)
	name = columnName(name[strings.LastIndex(name, ".")+1:])
	for v := range c.Expr(value).Contents() {
		found := flow.Candidate{Category: "jsonquery", Message: types.ExprString(value) +
			" is bound as a number, but the JSON in this column has IDs as strings, so no row matches: pass the ID's String()"}
		if isIDType(v.Type) { // JSON of an unknown shape was most likely given the same type
			found.Unless = []flow.Fact{c.announced("numbers in the JSON of " + name)}
		} else {
			found.If = []flow.Fact{fact(v.Node, flow.ID), c.announced("IDs in the JSON of " + name)}
		}
		c.Propose(value.Pos(), found)
	}
}

// jsonParts adds to seen t and the types of all that JSON writes of it.
func jsonParts(t types.Type, seen []types.Type) []types.Type {
	if t = flow.Deref(t); slices.Contains(seen, t) {
		return seen
	}
	seen = append(seen, t)
	if named, ok := t.(*types.Named); ok && !isIDType(t) {
		for arg := range named.TypeArgs().Types() { // as in datatypes.JSONType[T]
			seen = jsonParts(arg, seen)
		}
	}
	switch under := t.Underlying().(type) {
	case interface{ Elem() types.Type }:
		seen = jsonParts(under.Elem(), seen)
	case *types.Struct:
		for field := range under.Fields() {
			if field.Exported() && !isIDType(t) {
				seen = jsonParts(field.Type(), seen)
			}
		}
	}
	return seen
}
