package check

import (
	"go/ast"
	"regexp"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var insertStatement = regexp.MustCompile("(?i)^\\s*insert\\s+(?:ignore\\s+)?into\\s+([\\w`\"]+)\\s*\\(([^)]*)\\)")

// rawInserts reports an insert that leaves out a key which the plugin cannot fill.
func (c *checker) rawInserts() {
	for _, s := range c.structs {
		key := modelOf(s.typ).key()
		if key == nil || !c.columnValue(key).Is(flow.Number) || s.name == "" {
			continue
		}
		c.If(whenModel(s), func() {
			table := "table " + columnName(c.tableName(s))
			c.Edge(flow.Implies, c.columnValue(key).Node, c.Node(table))
			c.Edge(flow.Implies, c.columnValue(key).Node, c.Node(table+" has the key "+key.name))
		})
	}
	for _, call := range c.calls {
		switch table := chainOf(call).argument("Table"); {
		case call.is(flow.GORMPath, "Create", "CreateInBatches") && table != nil:
			var columns []string
			for _, col := range modelOf(c.Info.TypeOf(call.Args[0])) {
				columns = append(columns, col.name)
			}
			if name, ok := c.text(table); ok && columns != nil {
				c.insert(call.Args[0], name, columns)
			}
		case call.path == flow.GORMPath || call.path == "database/sql":
			for _, arg := range call.Args {
				sql, _ := c.text(arg)
				if match := insertStatement.FindStringSubmatch(sql); match != nil {
					c.insert(arg, match[1], strings.Split(match[2], ","))
				}
			}
		}
	}
}

func (c *checker) insert(at ast.Expr, table string, columns []string) {
	node := "table " + columnName(table)
	found := flow.Candidate{
		Category: "insert",
		Message:  "Firn does not fill the key of " + table + " in this insert: create the table's model, or set the key from the generator",
		If:       []flow.Fact{fact(c.Node(node), flow.ID)},
	}
	for _, name := range columns {
		found.Unless = append(found.Unless, fact(c.Node(node+" has the key "+columnName(strings.TrimSpace(name))), flow.ID))
	}
	c.Propose(at.Pos(), found)
}

// plural reads a name in lower case, with an S for its end.
var plural = strings.NewReplacer("ayS", "ays", "eyS", "eys", "yS", "ies", "ssS", "sses", "usS", "uses", "sS", "s", "xS", "xes", "chS", "ches", "S", "s")

// tableName returns what a model's TableName returns, or else its regular plural.
func (c *checker) tableName(s *structDecl) string {
	if hasMethod(s.typ, "TableName") {
		return c.declaredTables()[s.name]
	}
	return pluralOf(s.name)
}

func pluralOf(name string) string { return plural.Replace(strings.ToLower(name) + "S") }

// declaredTables returns the constant results of TableName methods, by type.
func (c *checker) declaredTables() map[string]string {
	if c.tables != nil {
		return c.tables
	}
	c.tables = map[string]string{}
	for cursor := range c.Root.Preorder((*ast.ReturnStmt)(nil)) {
		method, ok := function(cursor).Node().(*ast.FuncDecl)
		if results := cursor.Node().(*ast.ReturnStmt).Results; ok && method.Recv != nil && method.Name.Name == "TableName" && len(results) == 1 {
			c.tables[c.typeName(flow.Deref(c.Info.TypeOf(method.Recv.List[0].Type)))], _ = c.text(results[0])
		}
	}
	return c.tables
}
