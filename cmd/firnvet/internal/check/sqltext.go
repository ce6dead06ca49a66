package check

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
)

// A sqlText is a statement, or a part of one that the application gives to GORM.
type sqlText struct {
	code   string // without comments, strings and quotes, and with single spaces
	query  query
	tables []tableRef
}

// A tableRef is a place where SQL names a table.
type tableRef struct {
	at          int
	name, alias string
}

var (
	sqlStatement = regexp.MustCompile(`(?is)^[\s(]*(select\s.*\bfrom\s|update\s.*\bset\s|delete\s+from\s|insert\s+into\s|with\s.*\bas\s*\()`)
	notCode      = regexp.MustCompile(`(?s)'[^']*'|--[^\n]*|/\*.*?\*/`)
	quoteMarks   = strings.NewReplacer("`", "", `"`, "")
	namesTable   = regexp.MustCompile(`(?i)\b(?:from|join|update|into) ([\w.]+)`)
	tableAlias   = regexp.MustCompile(`(?i)^ (?:as )?(\w+)`)
)

func sqlCode(sql string) string {
	code := notCode.ReplaceAllStringFunc(sql, func(part string) string {
		if part[0] == '\'' {
			return "''"
		}
		return " "
	})
	return strings.Join(strings.Fields(quoteMarks.Replace(code)), " ")
}

func (c *checker) isStatement(e ast.Expr) bool {
	sql, ok := c.text(e)
	return ok && sqlStatement.MatchString(sqlCode(sql))
}

func readSQL(sql string, q query) sqlText {
	text := sqlText{code: sqlCode(sql), query: q}
	for _, at := range namesTable.FindAllStringSubmatchIndex(text.code, -1) {
		text.tables = append(text.tables, newTableRef(text.code, at[2], at[3]))
	}
	return text
}

// newTableRef takes any word after the name for its alias: nothing is qualified with a keyword.
func newTableRef(code string, start, end int) tableRef {
	ref := tableRef{at: start, name: code[start:end]}
	if alias := tableAlias.FindStringSubmatch(code[end:]); alias != nil {
		ref.alias = alias[1]
	}
	return ref
}

// resolve finds the column that the text names at an offset: in the query's model,
// or else as a table's name, which is empty if it is unknown, and a column's. A model
// may leave out the schema that SQL names, so such a table is given both ways.
func (text sqlText) resolve(at int, column string) (col *column, tables []string, name string) {
	dot := strings.LastIndex(column, ".")
	table, name := column[:max(dot, 0)], column[dot+1:]
	given := sqlCode(text.query.table)
	first, _, _ := strings.Cut(given, " ")
	for _, ref := range append(text.tables, newTableRef(given, 0, len(first))) {
		if table != "" && strings.EqualFold(ref.alias, table) {
			table = ref.name
		}
	}
	if table == "" {
		table = text.tableAround(at)
	}
	if row := text.query.row; table == "" {
		col, table = modelOf(row).find(name), first
	} else if named, ok := row.(*types.Named); ok && !hasMethod(row, "TableName") && table == defaultTable(named.Obj().Name()) {
		col = modelOf(row).find(name)
	}
	return col, slices.Compact([]string{table, table[strings.LastIndex(table, ".")+1:]}), name
}

// tableAround returns the first table of the innermost statement around an offset, or "".
func (text sqlText) tableAround(at int) string {
	start, depth := 0, 0
	for i := at - 1; i >= 0 && start == 0; i-- {
		switch text.code[i] {
		case ')':
			depth++
		case '(':
			depth = max(depth-1, 0)
		}
		if depth == 0 && len(text.code)-i > 6 && strings.EqualFold(text.code[i:i+7], "select ") {
			start = i
		}
	}
	for _, ref := range text.tables {
		if between := text.code[start:max(start, ref.at)]; ref.at >= start && strings.Count(between, "(") == strings.Count(between, ")") {
			return ref.name
		}
	}
	return ""
}
