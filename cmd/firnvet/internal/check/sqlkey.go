package check

import (
	"go/ast"
	"go/token"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// The patterns are for what follows a column, or what leads up to it.
var (
	sqlColumn      = regexp.MustCompile(`\b[A-Za-z_][\w.]*`)
	constantAfter  = regexp.MustCompile(`(?i)^ ?([=<>!]+|between|(?:not )?in ?\() ?(\d+(?:(?: ?, ?| and )\d+)*)\b`)
	constantBefore = regexp.MustCompile(`(?:^|[ (])(\d+) ?(?:=|<>|!=) ?$`)
	operatorAfter  = regexp.MustCompile(`^(?: ?[=<>]+ ?(?:\?|\$\d+|@\w+))? ?(?:[-+*/]|<<|>>) ?[\w?$@(.]+`)
	operatorBefore = regexp.MustCompile(`[\w?)] ?(?:[-+*/]|<<|>>) ?$`)
	extremeBefore  = regexp.MustCompile(`(?i)\b(?:max|min) ?\( ?$`)
	extremeAfter   = regexp.MustCompile(`(?i)^ ?\)(?: ?, ?\d+ ?\))?(?: from [^()]*\))?`)
	cursorAfter    = regexp.MustCompile(`(?i)^ ?(?:[<>]=?|between) ?(?:[A-Za-z?$@%:][\w.]*|\()`)
	orderBefore    = regexp.MustCompile(`(?i)\border by (?:[\w.]+(?: asc| desc)? ?, ?)*$`)
	orderAfter     = regexp.MustCompile(`(?i)^(?: asc\b| desc\b)?`)
	number         = regexp.MustCompile(`\d+`)
)

// sqlKeys reports constant SQL that relies on how a table is numbered.
func (c *checker) sqlKeys() {
	for cursor := range c.Root.Preorder((*ast.BasicLit)(nil), (*ast.BinaryExpr)(nil)) {
		e := cursor.Node().(ast.Expr)
		outer, _ := cursor.Parent().Node().(ast.Expr)
		if sql, _ := c.text(e); c.Info.Types[outer].Value == nil && c.isStatement(e) && !c.fromEnt(e.Pos()) {
			c.sqlKey(e.Pos(), readSQL(sql, query{}))
		}
	}
	for _, call := range c.calls {
		var part ast.Expr
		prefix := ""
		switch name, args := call.fn.Name(), conditions(call); {
		case call.path != flow.GORMPath || len(call.Args) == 0 || name == "Preload":
			continue
		case name == "Order":
			part, prefix = call.Args[0], "ORDER BY "
		case name == "Select", name == "Joins", name == "Pluck":
			part = call.Args[0]
		case args != nil:
			part = args[0]
		default:
			continue
		}
		for _, sql := range c.texts(call.cursor.Child(part)) {
			if !sqlStatement.MatchString(sqlCode(sql)) {
				c.sqlKey(part.Pos(), readSQL(prefix+sql, c.queries[call.CallExpr]))
			}
		}
	}
}

// texts returns the constant strings in some code, and those that its function
// assigns to the variables in it.
func (c *checker) texts(code inspector.Cursor) []string {
	var texts []string
	code.Inspect(nil, func(part inspector.Cursor) bool {
		e, _ := part.Node().(ast.Expr)
		text, constant := c.text(e)
		if name, ok := e.(*ast.Ident); constant {
			texts = append(texts, text)
		} else if ok && c.Expr(name).Is(flow.Text) {
			for cursor := range function(code).Preorder((*ast.AssignStmt)(nil)) {
				assign := cursor.Node().(*ast.AssignStmt)
				target, _ := assign.Lhs[0].(*ast.Ident)
				if text, ok := c.text(assign.Rhs[0]); ok && target != nil && c.Info.ObjectOf(target) == c.Info.Uses[name] {
					texts = append(texts, text)
				}
			}
		}
		return !constant
	})
	return texts
}

// contextSize bounds the text that a pattern reads on each side of a column.
const contextSize = 200

func (c *checker) sqlKey(pos token.Pos, text sqlText) {
	for _, at := range sqlColumn.FindAllStringIndex(text.code, -1) {
		before, column, after := text.code[max(0, at[0]-contextSize):at[0]], text.code[at[0]:at[1]], text.code[at[1]:min(len(text.code), at[1]+contextSize)]
		report := func(use flow.KeyUse, message string) {
			use.Keys = c.sqlColumnNodes(text, at[0], column, use.Order)
			c.reliesOn(pos, use, message)
		}
		shown, extreme := column, extremeBefore.FindString(before)
		if extreme != "" {
			shown, after = extreme+column+")", extremeAfter.ReplaceAllString(after, "")
		}
		var op, values string
		if match := constantAfter.FindStringSubmatch(after); match != nil {
			op, values = match[1], match[2]
		} else if match := constantBefore.FindStringSubmatch(before); match != nil {
			values = match[1]
		}
		for _, digits := range number.FindAllString(values, -1) {
			if value, _ := strconv.ParseInt(digits, 10, 64); constantProblem(op, value) != "" {
				report(keyUse(op, value), "in this SQL, the constant for "+shown+constantProblem(op, value))
			}
		}
		switch {
		case operatorAfter.MatchString(after), operatorBefore.MatchString(before):
			report(flow.KeyUse{}, "this SQL"+calculates)
		case cursorAfter.MatchString(after):
			report(flow.KeyUse{Order: true}, strings.TrimRight(shown+cursorAfter.FindString(after), " ("))
		case orderBefore.MatchString(before):
			report(flow.KeyUse{Order: true}, orderBefore.FindString(before)+column+orderAfter.FindString(after))
		case extreme != "" && !strings.Contains(strings.ToLower(before), "setval"): // that only moves a sequence past the rows
			report(flow.KeyUse{Order: true}, shown)
		}
	}
}

// sqlColumnNodes returns the nodes of a column in SQL, unless it must be a primary key and is none.
func (c *checker) sqlColumnNodes(text sqlText, at int, column string, primary bool) (nodes []flow.Node) {
	col, tables, name := text.resolve(at, column)
	if col != nil {
		if key := modelOf(text.query.row).key(); primary && (key == nil || key.Var != col.Var) {
			return nil
		}
		return []flow.Node{nodeOf(c.columnValue(col))}
	}
	for _, table := range tables {
		switch {
		case table != "" && primary:
			nodes = append(nodes, c.keyNode(table, name))
		case table != "" || strings.EqualFold(name, "id"):
			nodes = append(nodes, c.columnNode(table, name))
		}
	}
	return nodes
}
