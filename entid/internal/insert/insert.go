// Package insert reads the INSERT statements that Ent builds:
//
//	INSERT INTO table (columns) VALUES (values), ...
//	[ON CONFLICT ... DO NOTHING | ON CONFLICT ... DO UPDATE SET assignments [WHERE ...] | ON DUPLICATE KEY UPDATE assignments]
//	[RETURNING column]
//
// Values and conditions may be any expression, and comments may be anywhere.
// An insert of any other form is an error.
package insert

import (
	"fmt"
	"slices"
	"strings"
)

// A Name is an identifier as the statement spells it, with its quotes.
type Name string

// Plain returns the name without its quotes.
func (n Name) Plain() string { return strings.Trim(string(n), "`\"") }

// A Statement is one INSERT.
type Statement struct {
	Table     string // as written, with its schema
	Columns   []Name
	Upsert    bool // whether it has a conflict clause
	Returning Name // empty if there is none

	query       string
	table       Name  // without its schema
	args        []int // for each value, row by row; see Arg
	assignments []assignment
}

// An assignment sets column to query[start:stop] on a conflict.
type assignment struct {
	column      Name
	start, stop int
}

// Parse reads a statement that has argCount arguments. It returns nil if the
// statement inserts no values.
func Parse(dialectName, query string, argCount int) (*Statement, error) {
	p := parser{lexer: newLexer(dialectName, query)}
	if !p.skipWords("INSERT", "INTO") {
		for ; !p.done(); p.next() {
			if p.atWord("INTO") { // INSERT IGNORE, REPLACE, MERGE, or an insert inside something else.
				return nil, p.unexpected()
			}
		}
		return nil, nil
	}
	p.s = &Statement{query: query, args: make([]int, 0, argCount)}
	if !p.table() {
		return nil, p.unexpected()
	}
	if p.atWord("DEFAULT") || p.atWord("VALUES") { // A row of defaults has no list of columns.
		return nil, nil
	}
	if !p.columns() || !p.rows() || !p.conflict() || !p.finish() {
		return nil, p.unexpected()
	}
	if p.args != argCount {
		return nil, fmt.Errorf("it has %d arguments for %d placeholders", argCount, p.args)
	}
	return p.s, nil
}

// Rows returns the number of rows.
func (s *Statement) Rows() int { return len(s.args) / len(s.Columns) }

// Column returns the index of the named column, or -1.
func (s *Statement) Column(name string) int {
	return slices.IndexFunc(s.Columns, func(column Name) bool { return column.Plain() == name })
}

// Arg returns the index of the argument that is a row's value for a column, or
// -1 if the value is anything but one placeholder.
func (s *Statement) Arg(row, column int) int { return s.args[row*len(s.Columns)+column] }

// Keep returns the statement changed so that a conflict leaves a column as it is.
// It fails if the column is set to anything but its stored or its inserted value.
// If last is not empty, it becomes the final assignment.
func (s *Statement) Keep(column int, last string) (string, error) {
	name, table := s.Columns[column].Plain(), s.table.Plain()
	known := []string{
		name, table + "." + name, "excluded." + name, "VALUES(" + name + ")",
		"LAST_INSERT_ID(" + name + ")", "LAST_INSERT_ID(" + table + "." + name + ")",
	}
	var b strings.Builder
	copied := 0
	for i, a := range s.assignments {
		value := s.query[a.start:a.stop]
		if strings.EqualFold(a.column.Plain(), name) {
			plain := withoutQuotes.Replace(value)
			if !slices.ContainsFunc(known, func(form string) bool { return strings.EqualFold(form, plain) }) {
				return "", fmt.Errorf("it sets %s to %.40s", name, value)
			}
			value = string(s.table + "." + s.Columns[column])
		}
		if i == len(s.assignments)-1 && last != "" {
			value += ", " + last
		}
		b.WriteString(s.query[copied:a.start])
		b.WriteString(value)
		copied = a.stop
	}
	return b.String() + s.query[copied:], nil
}

var withoutQuotes = strings.NewReplacer("`", "", `"`, "", " ", "")

// Each method of a parser reads one part, and reports whether it had the right form.
type parser struct {
	lexer
	s *Statement
}

func (p *parser) unexpected() error {
	return fmt.Errorf("unexpected %.40q at byte %d", p.query[p.start:], p.start)
}

func (p *parser) name() (Name, bool) {
	if p.kind != word && p.kind != quotedName {
		return "", false
	}
	name := Name(p.text())
	p.next()
	return name, true
}

// qualifiedName reads names with dots between them, and returns the last.
func (p *parser) qualifiedName() (Name, bool) {
	name, ok := p.name()
	for ok && p.skip('.') {
		name, ok = p.name()
	}
	return name, ok
}

func (p *parser) table() (ok bool) {
	start := p.start
	p.s.table, ok = p.qualifiedName()
	p.s.Table = strings.TrimRight(p.query[start:p.start], " ")
	return ok
}

func (p *parser) columns() bool {
	for more := p.skip('('); more; more = p.skip(',') {
		name, ok := p.name()
		if !ok {
			return false
		}
		p.s.Columns = append(p.s.Columns, name)
	}
	return len(p.s.Columns) > 0 && p.skip(')')
}

func (p *parser) rows() bool {
	if !p.skipWords("VALUES") {
		return false
	}
	for more := true; more; more = p.skip(',') {
		before := byte('(')
		for range p.s.Columns {
			if !p.skip(before) {
				return false
			}
			first, arg := p.token, p.arg
			if stop := p.expression(); first.kind != placeholder || stop != first.stop {
				arg = -1
			}
			p.s.args, before = append(p.s.args, arg), ','
		}
		if !p.skip(')') {
			return false
		}
	}
	return true
}

// expression reads up to a comma, a closing bracket or the next clause, and
// returns where its last token stops.
func (p *parser) expression() int {
	stop := p.start
	for depth := 0; !p.done(); p.next() {
		switch {
		case p.kind == placeholder:
		case depth == 0 && (p.at(',') || p.at(')') || p.at(';') || p.atWord("DO") || p.atWord("WHERE") || p.atWord("RETURNING")):
			return stop
		case p.at('(') || p.at('['):
			depth++
		case p.at(')') || p.at(']'):
			depth--
		}
		stop = p.stop
	}
	return stop
}

func (p *parser) conflict() bool {
	p.s.Upsert = p.atWord("ON")
	if p.skipWords("ON", "DUPLICATE", "KEY", "UPDATE") {
		return p.assignments()
	}
	if !p.skipWords("ON", "CONFLICT") {
		return !p.s.Upsert
	}
	p.expression() // the target
	p.where()
	if !p.skipWords("DO", "UPDATE", "SET") {
		return p.skipWords("DO", "NOTHING")
	}
	ok := p.assignments()
	p.where()
	return ok
}

func (p *parser) where() {
	if p.skipWords("WHERE") {
		p.expression()
	}
}

func (p *parser) assignments() bool {
	for more := true; more; more = p.skip(',') {
		column, ok := p.qualifiedName()
		if !ok || !p.skip('=') {
			return false
		}
		start := p.start
		p.s.assignments = append(p.s.assignments, assignment{column, start, p.expression()})
	}
	return true
}

func (p *parser) finish() bool {
	ok := true
	if p.skipWords("RETURNING") {
		p.s.Returning, ok = p.name()
	}
	p.skip(';')
	return ok && p.kind == end
}
