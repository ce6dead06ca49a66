package check

import (
	"go/ast"
	"regexp"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var insertStatement = regexp.MustCompile("(?i)^\\s*insert\\s+(?:ignore\\s+)?into\\s+([\\w`\"]+)\\s*\\(([^)]*)\\)")

const (
	usesPlugin  = "the GORM plugin is used"
	knowsModels = "the GORM plugin is told the models"
)

// rawInserts reports an insert that leaves out a key which the plugin cannot fill.
func (c *checker) rawInserts() {
	for _, call := range c.calls {
		switch {
		case call.is(flow.GORMIDPath, "New"):
			c.announce(usesPlugin)
		case call.is(flow.GORMIDPath, "Migrator", "WithModels"):
			c.announce(knowsModels)
		case call.is(flow.GORMPath, "Create", "CreateInBatches") && c.queries[call.CallExpr].table != "" && c.queries[call.CallExpr].row == nil:
			c.tableInsert(c.queries[call.CallExpr].table, call.cursor.Child(call.Args[0]))
		case call.path == flow.GORMPath || call.path == "database/sql":
			for _, arg := range call.Args {
				sql, _ := c.text(arg)
				if match := insertStatement.FindStringSubmatch(sql); match != nil {
					c.Propose(arg.Pos(), c.insert(match[1], strings.Split(match[2], ","), "create the table's model, or set the key from the generator"))
				}
			}
		}
	}
}

// tableInsert reports Table(…).Create of a struct or a map with no key, unless the plugin knows the table's model.
func (c *checker) tableInsert(table string, row inspector.Cursor) {
	var columns []string
	for _, col := range modelOf(c.Info.TypeOf(row.Node().(ast.Expr))) {
		columns = append(columns, col.name)
	}
	if columns == nil {
		columns = c.texts(row)
	}
	found := c.insert(table, columns, "name the table's model in gormid.WithModels")
	found.If, found.Unless = append(found.If, c.announced(usesPlugin)), append(found.Unless, c.announced(knowsModels))
	c.Propose(row.Node().Pos(), found)
}

func (c *checker) insert(table string, columns []string, remedy string) flow.Candidate {
	found := flow.Candidate{
		Category: "insert",
		Message:  "Firn does not fill the key of " + table + " in this insert: " + remedy,
		If:       []flow.Fact{fact(c.keyNode(table, ""), flow.ID)},
	}
	for _, name := range columns {
		if name = strings.TrimSpace(name); name != "" {
			found.Unless = append(found.Unless, fact(c.keyNode(table, name), flow.ID))
		}
	}
	return found
}
