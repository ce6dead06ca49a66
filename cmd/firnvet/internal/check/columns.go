package check

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"
	"strconv"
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
					c.Edge(flow.Implies, v.Node, c.columnNode("", col.name))
				}
			}
		})
	}
	c.Mark(c.columnNode("", "id"), flow.AnyTable)
	for _, call := range c.calls {
		if call.path == flow.GORMPath {
			c.query(call, c.queries[call.CallExpr])
		} else if i := slices.IndexFunc(call.Args, c.isStatement); i >= 0 {
			c.namedColumns(query{}, call.Args[i:])
		}
	}
}

func (c *checker) query(call call, q query) {
	table := modelOf(q.row)
	if q.row != nil {
		c.Mark(nodeOf(c.Fixed(q.row)), flow.Model|flow.Row)
	}
	name, args := call.fn.Name(), call.Args
	for i := range args {
		switch param := nodeOf(c.Param(call.CallExpr, i)); {
		case name == "AutoMigrate", i == 0 && slices.Contains(rowMethods, name) && (name == "Model" || !q.named):
			c.Mark(param, flow.Model|flow.Row)
		case i == 0 && slices.Contains(rowMethods, name):
			c.Mark(param, flow.Model)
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
		c.namedColumns(q, args)
	case "Updates", "UpdateColumns", "Create":
		c.namedColumns(q, args[:1])
	case "Scan", "Find", "First", "Take", "Last":
		c.copyFields(table, modelOf(c.Info.TypeOf(args[0])))
		if selected := chainOf(call).argument("Select"); selected != nil {
			c.namedColumns(q, []ast.Expr{selected, args[0]})
		}
	}
	if args = conditions(call); name == "Preload" {
		c.namedColumns(query{}, args)
	} else if key := table.key(); !c.namedColumns(q, args) && key != nil {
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

var (
	placeholder = regexp.MustCompile(`\?|\$\d+`)
	// comparedColumn matches the text before a placeholder. The largest key is a key too.
	comparedColumn = regexp.MustCompile(`(?i)(?:([\w.]+)|\b(?:max|min)\s*\(([\w.]+)\)(?:\s*,\s*\d+\s*\))?)\s*(?:[=<>!]+|\s(?:not\s+)?in)[\s(]*$`)
)

// namedColumns relates columns to values, in SQL with placeholders, in a name
// and a value, or in a map. It reports whether args can be one of those.
func (c *checker) namedColumns(q query, args []ast.Expr) bool {
	if len(args) == 0 || c.Expr(args[0]).Is(flow.Number) || c.Expr(args[0]).Is(flow.List) {
		return false
	}
	if literal, ok := args[0].(*ast.CompositeLit); ok && c.Expr(literal).Is(flow.Map) {
		for _, elt := range literal.Elts {
			pair := elt.(*ast.KeyValueExpr)
			c.namedColumns(q, []ast.Expr{pair.Key, pair.Value})
		}
	}
	sql, ok := c.text(args[0])
	if !ok {
		return len(args) > 1 || !c.Expr(args[0]).Is(flow.Interface)
	}
	if !placeholder.MatchString(sql) {
		sql = strings.TrimPrefix(strings.ToLower(sql), "distinct ") + " = ?"
	}
	text := readSQL(sql, q)
	for i, at := range placeholder.FindAllStringIndex(text.code, -1) {
		if n, err := strconv.Atoi(text.code[at[0]+1 : at[1]]); err == nil {
			i = n - 1
		}
		if match := comparedColumn.FindStringSubmatch(text.code[max(0, at[0]-contextSize):at[0]]); match != nil && 0 <= i && i+1 < len(args) {
			c.relateColumn(text, at[0], cmp.Or(match[1], match[2]), c.Expr(args[i+1]))
		}
	}
	return true
}

// relateColumn also tries every model's column of that name, where it has no model.
func (c *checker) relateColumn(text sqlText, at int, column string, v *flow.Value) {
	col, tables, name := text.resolve(at, column)
	if col != nil {
		c.Relate(c.columnValue(col), v)
		return
	}
	if flow.NamedLikeID(name) {
		tables = append(tables, "")
	}
	for part := range v.Contents() {
		for _, table := range tables {
			c.Edge(flow.Implies, c.columnNode(table, name), part.Node)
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
