package check

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// rowMethods are GORM's methods whose first argument names the table.
var rowMethods = []string{"Model", "Create", "CreateInBatches", "Save", "Updates", "Delete", "First", "Take", "Last", "Find", "FirstOrInit", "FirstOrCreate", "AutoMigrate"}

// columns follows IDs through the database: what a query compares with a
// column, stores in it or reads from it is an ID if the column is.
func (c *checker) columns() {
	for _, s := range c.structs {
		c.If(whenModel(s), func() {
			for _, col := range modelOf(s.typ) {
				if v := c.columnValue(&col); v.Is(flow.Number) {
					c.Edge(flow.Implies, v.Node, c.Node("column "+col.name))
				}
			}
		})
	}
	queries := map[types.Object]types.Type{}
	for _, call := range c.calls {
		if call.path == flow.GORMPath {
			c.query(call, c.rowOfChain(call, queries))
		}
	}
}

func (c *checker) query(call call, row types.Type) {
	var table model
	if row != nil {
		table = modelOf(row)
		c.Mark(nodeOf(c.Fixed(row)), flow.Model)
	}
	name, args := call.fn.Name(), call.Args
	for i := range args {
		if i == 0 && slices.Contains(rowMethods, name) || name == "AutoMigrate" {
			c.Mark(nodeOf(c.Param(call.CallExpr, i)), flow.Model)
		}
	}
	if len(args) == 0 {
		return
	}
	switch name {
	case "Pluck", "Update", "UpdateColumn", "Raw", "Exec", "Joins":
		if _, generic := c.text(args[0]); !generic && len(args) > 1 {
			args = args[1:] // the generic API takes a context first
		}
		c.namedColumns(table, args)
	case "Updates", "UpdateColumns", "Create":
		c.namedColumns(table, args[:1])
	case "Scan", "Find", "First", "Take", "Last":
		c.copyFields(table, modelOf(c.Info.TypeOf(args[0])))
		if selected := chainOf(call).argument("Select"); selected != nil {
			c.namedColumns(table, []ast.Expr{selected, args[0]})
		}
	}
	if args = conditions(call); name == "Preload" {
		c.namedColumns(nil, args)
	} else if key := table.key(); !c.namedColumns(table, args) && key != nil {
		for _, arg := range args {
			c.Relate(c.columnValue(key), c.Expr(arg))
		}
	}
}

func nodeOf(v *flow.Value) flow.Node {
	if v == nil {
		return 0
	}
	return v.Node
}

var comparedColumn = regexp.MustCompile("(?i)([\\w.`\"]+)\\s*(?:[=<>!]+|\\s(?:not\\s+)?in)[\\s(]*$")

// namedColumns relates columns to values, in SQL with placeholders, in a name
// and a value, or in a map. It reports whether args can be one of those.
func (c *checker) namedColumns(table model, args []ast.Expr) bool {
	if len(args) == 0 || c.Expr(args[0]).Is(flow.Number) || c.Expr(args[0]).Is(flow.List) {
		return false
	}
	if literal, ok := args[0].(*ast.CompositeLit); ok && c.Expr(literal).Is(flow.Map) {
		for _, elt := range literal.Elts {
			pair := elt.(*ast.KeyValueExpr)
			c.namedColumns(table, []ast.Expr{pair.Key, pair.Value})
		}
	}
	sql, ok := c.text(args[0])
	if !ok {
		return len(args) > 1 || !c.Expr(args[0]).Is(flow.Interface)
	}
	if !strings.Contains(sql, "?") {
		sql = strings.TrimPrefix(strings.ToLower(sql), "distinct ") + " = ?"
	}
	parts := strings.Split(sql, "?")
	for i, arg := range args[1:min(len(args), len(parts))] {
		if match := comparedColumn.FindStringSubmatch(parts[i]); match != nil {
			c.relateColumn(table, match[1], c.Expr(arg))
		}
	}
	return true
}

// relateColumn falls back on every model's column of that name, where it cannot
// tell the table.
func (c *checker) relateColumn(table model, name string, v *flow.Value) {
	if col := table.find(name); col != nil {
		c.Relate(c.columnValue(col), v)
		return
	}
	name = name[strings.LastIndex(name, ".")+1:]
	for part := range v.Contents() {
		if flow.NamedLikeID(strings.Trim(name, "`\"")) {
			c.Edge(flow.Implies, c.Node("column "+columnName(name)), part.Node)
		}
	}
}

// copyFields relates the fields that two structs have in common.
func (c *checker) copyFields(from, to model) {
	for _, col := range to {
		if source := from.find(col.name); source != nil && source.Var != col.Var && c.columnValue(source).Is(flow.Number) {
			c.Relate(c.columnValue(source), c.columnValue(&col))
		}
	}
}
