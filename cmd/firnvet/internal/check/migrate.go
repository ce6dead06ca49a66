package check

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const fillsIntegerKeys = "the GORM plugin fills integer keys"

// plainMigrations reports GORM's own AutoMigrate in a program that fills integer
// keys. Only an ID type can tell GORM what its column needs.
func (c *checker) plainMigrations() {
	for _, s := range c.structs {
		if key := modelOf(s.typ).key(); key != nil && isPlainInteger(key.Type()) && !slices.Contains([]string{"", "-"}, key.firnTag()) {
			c.announce(fillsIntegerKeys)
		}
	}
	plain := map[any]bool{} // the calls of db.Migrator, and the variables that hold their results
	for _, call := range c.calls {
		switch {
		case call.is(flow.GORMIDPath, "WithIntegerKeys"):
			c.announce(fillsIntegerKeys)
		case call.is(flow.GORMPath, "Migrator") && call.receiver() == "DB":
			plain[call.CallExpr] = true
			if to := c.assignedTo(call.cursor); to != nil {
				plain[to] = true
			}
		}
	}
	for _, call := range c.calls {
		method, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || !call.is(flow.GORMPath, "AutoMigrate", "CreateTable") {
			continue
		}
		name, _ := method.X.(*ast.Ident)
		if call.receiver() != "DB" && !plain[method.X] && !plain[c.Info.Uses[name]] {
			continue
		}
		var fix []flow.Edit
		if _, pointer := c.Info.TypeOf(method.X).(*types.Pointer); pointer && flow.IsNamed(flow.Deref(c.Info.TypeOf(method.X)), flow.GORMPath, "DB") {
			start, end := method.X.Pos(), method.X.End()
			fix = []flow.Edit{c.Qualified(start, start, flow.GORMIDPath, "Migrator("), c.Edit(end, end, ")")}
		}
		c.Propose(method.Sel.Pos(), flow.Candidate{
			Category: "migrate",
			Message: "GORM's own " + method.Sel.Name + " gives an integer key auto-increment, and can narrow its column: call gormid.Migrator(db)." +
				method.Sel.Name,
			If: []flow.Fact{c.announced(fillsIntegerKeys)},
		}, fix...)
	}
}
