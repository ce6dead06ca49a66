package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// checkExcept refuses a name that would silently except nothing.
func checkExcept(o flow.Options, tables map[string]bool) error {
	for _, name := range o.Excepted() {
		if _, ok := tables[name]; !ok {
			return fmt.Errorf("firnvet: -except names %q, but the tables are %q", name, slices.Sorted(maps.Keys(tables)))
		}
	}
	return nil
}

// printOrder lists the code that is right for as long as later rows get larger keys.
func printOrder(out io.Writer, findings []flow.Finding) {
	heading := "\nThese lines rely on the order of keys. Firn keeps that order only to one tick:\n"
	for _, f := range findings {
		if f.OrderOnly() {
			fmt.Fprintf(out, "%s  %s: %s\n", heading, relative(f.Position), f.Message)
			heading = ""
		}
	}
}

// printTables says what to do for each table.
func printTables(out io.Writer, moves map[string]bool, findings []flow.Finding) {
	if len(moves) == 0 {
		fmt.Fprintln(out, "firnvet: found no GORM model or Ent entity whose key is a number")
		return
	}
	lines, ordered := map[string][]string{}, map[string]bool{}
	for _, f := range findings {
		at := relative(f.Position)
		for _, table := range f.Tables {
			if f.OrderOnly() {
				ordered[table] = true
			} else {
				lines[table] = append(lines[table], fmt.Sprintf("%s:%d", at.Filename, at.Line))
			}
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\nTables:")
	for _, table := range slices.Sorted(maps.Keys(moves)) {
		fmt.Fprintf(w, "  %s\t%s\n", table, advice(moves[table], ordered[table], slices.Compact(lines[table])))
	}
	if slices.ContainsFunc(findings, func(f flow.Finding) bool { return f.Use != nil && f.Tables == nil }) {
		fmt.Fprintf(w, "  %s\tfind out which table these lines are about before you move any\n", flow.UnknownTable)
	}
	_ = w.Flush() // as with the other output, there is nowhere to report it
}

func advice(moves, ordered bool, lines []string) string {
	switch {
	case !moves:
		return "left on auto-increment"
	case lines != nil && ordered:
		return "fix these lines and keep its keys in order, or leave it on auto-increment: " + strings.Join(lines, ", ")
	case lines != nil:
		return "fix these lines, or leave it on auto-increment: " + strings.Join(lines, ", ")
	case ordered:
		return "move it, and keep its keys in order"
	}
	return "move it"
}
