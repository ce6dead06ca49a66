package check

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const usesPlugin = "the GORM plugin is used"

// pluginSetup reports code that must run on the other side of db.Use(gormid.New(…)).
func (c *checker) pluginSetup() {
	var installs []call
	for _, call := range c.calls {
		if call.is(flow.GORMPath, "Use") && len(call.Args) == 1 && flow.IsNamed(flow.Deref(c.Info.TypeOf(call.Args[0])), flow.GORMIDPath, "Plugin") {
			c.announce(usesPlugin)
			installs = append(installs, call)
		}
	}
	beforeInstall := func(code inspector.Cursor) bool {
		return slices.ContainsFunc(installs, func(use call) bool {
			return function(use.cursor) == function(code) && code.Node().Pos() < use.Pos()
		})
	}
	for _, call := range c.calls {
		if call.is(flow.GORMPath, "AutoMigrate") && beforeInstall(call.cursor) {
			c.report(call, "setup", "AutoMigrate runs before the plugin is installed, so new tables get auto-increment keys: call Use first")
		}
	}
	for cursor := range c.Root.Preorder((*ast.TypeAssertExpr)(nil)) {
		assertion := cursor.Node().(*ast.TypeAssertExpr)
		field, ok := assertion.X.(*ast.SelectorExpr)
		if !ok || field.Sel.Name != "Dialector" || !flow.IsNamed(c.Info.TypeOf(field), flow.GORMPath, "Dialector") {
			continue
		}
		// GORM calls these two methods with the driver's own dialector.
		method, _ := function(cursor).Node().(*ast.FuncDecl)
		if method != nil && (method.Name.Name == "GormValue" || method.Name.Name == "Build") ||
			assertion.Type != nil && types.IsInterface(c.Info.TypeOf(assertion.Type)) || beforeInstall(cursor) {
			continue
		}
		c.report(assertion, "setup", "the plugin wraps the Dialector, so this assertion fails: use its Name method, or Dialector.(interface{ Unwrap() gorm.Dialector }).Unwrap()",
			c.announced(usesPlugin))
	}
}
