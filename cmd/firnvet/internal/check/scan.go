package check

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var outerJoin = regexp.MustCompile(`(?i)\b(left|right|full|outer)\s+join\b`)

// scans reports the two ways in which GORM's Scan, which runs no callbacks,
// treats an ID differently from an int64.
func (c *checker) scans() {
	for _, call := range c.calls {
		if !call.is(flow.GORMPath, "Scan", "ScanRows") || len(call.Args) == 0 {
			continue
		}
		dest := call.Args[len(call.Args)-1]
		switch t := c.Info.TypeOf(dest); {
		case flow.IsID(flow.Deref(t)) && c.readsRowsAffected(call):
			c.report(dest, "scan", "RowsAffected stays 0 after Scan into one ID: use Take or Pluck, or compare the ID with zero")
		case embedsPointerWithID(rowType(t)) && c.mentions(function(call.cursor), outerJoin):
			c.report(dest, "scan", "Scan gives an embedded pointer with an ID a value even where the outer join matched no row: use Find")
		}
	}
}

func (c *checker) readsRowsAffected(call call) bool {
	result := c.assignedTo(call.cursor)
	for cursor := range function(call.cursor).Preorder((*ast.SelectorExpr)(nil)) {
		sel := cursor.Node().(*ast.SelectorExpr)
		name, _ := sel.X.(*ast.Ident)
		if sel.Sel.Name == "RowsAffected" && (sel.X == call.CallExpr || result != nil && c.Info.Uses[name] == result) {
			return true
		}
	}
	return false
}

func embedsPointerWithID(row types.Type) bool {
	if row == nil {
		return false
	}
	fields := row.Underlying().(*types.Struct)
	for i := range fields.NumFields() {
		col := newColumn(fields, i, "")
		_, pointer := col.Type().Underlying().(*types.Pointer)
		if pointer && col.isEmbedded() && slices.ContainsFunc(modelOf(col.Type()), func(col column) bool { return flow.IsID(col.Type()) }) {
			return true
		}
	}
	return false
}
