package check

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/types"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// columnNode returns a node that is an ID if a table's column is. With no table,
// it stands for that column in every table.
func (c *checker) columnNode(table, column string) flow.Node {
	return c.Node("column " + columnName(table) + " " + columnName(column))
}

// keyNode is like columnNode, but only for a primary key. With no column, it
// stands for the key whatever its name.
func (c *checker) keyNode(table, column string) flow.Node {
	return c.Node("key of " + columnName(table) + " " + columnName(column))
}

// movesNode returns a node that is Ignored if a table keeps its auto-increment.
func (c *checker) movesNode(table string) flow.Node {
	if table == "" {
		return c.Node("")
	}
	return c.Node("moves " + columnName(table))
}

func (c *checker) leftTables() {
	names := c.Excepted()
	for _, call := range c.calls {
		if call.is(flow.GORMIDPath, "WithoutTables") {
			names = append(names, c.texts(call.cursor)...)
		}
	}
	for _, name := range names {
		c.Mark(c.movesNode(name), flow.Ignored)
	}
}

// countAsID makes a key an ID, unless its table keeps its auto-increment.
func (c *checker) countAsID(table string, key flow.Node) {
	moves := c.movesNode(table)
	c.Edge(flow.Implies, c.anID(), moves)
	c.Edge(flow.Implies, moves, key)
}

// addTable lets SQL refer to a model's columns, and findings to its table.
func (c *checker) addTable(t flow.Table, m model) {
	t.Key, t.Left = c.columnValue(m.key()).Node, fact(c.movesNode(t.Name), flow.Ignored)
	t.Manual = strings.EqualFold(m.key().settings["autoincrement"], "false") && m.key().firnTag() == "" && isPlainInteger(m.key().Type())
	c.Graph().Tables = append(c.Graph().Tables, t)
	c.If(t.If, func() {
		c.Edge(flow.Implies, t.Key, c.keyNode(t.Name, ""))
		c.Edge(flow.Implies, t.Key, c.keyNode(t.Name, m.key().name))
		for _, col := range m {
			if v := c.columnValue(&col); v.Is(flow.Number) {
				c.Edge(flow.Implies, v.Node, c.columnNode(t.Name, col.name))
			}
		}
	})
}

// gormTable adds the table of a struct that may be a model, and returns its name.
// A struct that only gets TableName from a model that it embeds has none.
func (c *checker) gormTable(s *structDecl, key *column) string {
	name, declared := c.declaredTables()[s.name]
	if s.name == "" || !declared && hasMethod(s.typ, "TableName") {
		return ""
	}
	name = cmp.Or(name, defaultTable(s.name))
	if key.firnTag() == "-" {
		c.Mark(c.movesNode(name), flow.Ignored)
	}
	if declared {
		c.addTable(flow.Table{Name: name}, modelOf(s.typ))
		return name
	}
	c.addTable(flow.Table{Name: name, If: fact(s.node, flow.Row)}, modelOf(s.typ))
	if key.has("primarykey") && c.foreign(key.Pkg()) && len(key.path) == 2 {
		// It embeds a struct like gorm.Model, so it is a model even with no query in sight, or else the base of some.
		c.addTable(flow.Table{Name: name, Unless: c.announced(isEmbedded + s.typ.String())}, modelOf(s.typ))
	}
	return name
}

func defaultTable(model string) string { return schema.NamingStrategy{}.TableName(model) }

const isEmbedded = "a struct embeds "

// declaredTables returns the results of TableName methods by type, or "" for one that is no constant.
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

// entTable returns the table of the package that Ent generates for an entity, or "".
func entTable(pkg *types.Package) string {
	if pkg == nil || pkg.Scope().Lookup("FieldID") == nil {
		return ""
	}
	if table, ok := pkg.Scope().Lookup("Table").(*types.Const); ok && table.Val().Kind() == constant.String {
		return constant.StringVal(table.Val())
	}
	return ""
}
