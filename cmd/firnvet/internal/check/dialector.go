package check

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const (
	usesGORMMySQL     = "GORM's MySQL driver is imported"
	restoresDialector = "db.Dialector is assigned"
)

// dialectors reports code that needs the driver's own Dialector or Migrator, which the plugin wraps.
func (c *checker) dialectors(beforeInstall func(inspector.Cursor) bool) {
	if slices.ContainsFunc(c.Types.Imports(), func(pkg *types.Package) bool { return pkg.Path() == "gorm.io/driver/mysql" }) {
		c.announce(usesGORMMySQL)
	}
	report := func(at ast.Node, message string, when ...flow.Fact) {
		c.Propose(at.Pos(), flow.Candidate{Category: "setup", Message: message,
			If: append(when, c.announced(usesPlugin)), Unless: []flow.Fact{c.announced(restoresDialector)}})
	}
	for cursor := range c.Root.Preorder((*ast.TypeAssertExpr)(nil), (*ast.AssignStmt)(nil)) {
		switch n := cursor.Node().(type) {
		case *ast.AssignStmt:
			if slices.ContainsFunc(n.Lhs, c.isDialectorField) {
				c.announce(restoresDialector)
			}
		case *ast.TypeAssertExpr:
			// GORM calls these two methods with the driver's own dialector.
			method, _ := function(cursor).Node().(*ast.FuncDecl)
			switch {
			case method != nil && (method.Name.Name == "GormValue" || method.Name.Name == "Build"):
			case n.Type != nil && types.IsInterface(c.Info.TypeOf(n.Type)), beforeInstall(cursor):
			case c.isDialectorField(n.X):
				report(n, "the plugin wraps the Dialector, so this assertion fails: assert the type of gormid.Dialector(db)")
			case c.isHandlesMigrator(n.X):
				report(n, "the plugin wraps the Migrator, so this assertion fails: assert the type of gormid.Dialector(db).Migrator(db)")
			}
		}
	}
	for _, call := range c.calls {
		if !call.is(flow.GORMPath, "Raw", "Exec") {
			continue
		}
		for _, arg := range call.Args {
			if assertsDialector(flow.Deref(c.Info.TypeOf(arg))) {
				report(arg, "the plugin wraps the Dialector, so in raw SQL on MySQL this is text and not JSON: "+
					"set db.Dialector = gormid.Dialector(db) after your migrations", c.announced(usesGORMMySQL))
			}
		}
	}
}

func (c *checker) isDialectorField(e ast.Expr) bool {
	field, ok := e.(*ast.SelectorExpr)
	return ok && field.Sel.Name == "Dialector" && flow.IsNamed(c.Info.TypeOf(field), flow.GORMPath, "Dialector")
}

func (c *checker) isHandlesMigrator(e ast.Expr) bool {
	return slices.ContainsFunc(c.calls, func(call call) bool {
		return call.CallExpr == e && call.is(flow.GORMPath, "Migrator") && call.receiver() == "DB"
	})
}

// assertsDialector reports whether t writes its CAST only if it finds MySQL's own dialector.
func assertsDialector(t types.Type) bool {
	return slices.ContainsFunc([]string{"JSON", "JSONMap", "JSONType", "JSONSlice", "JSONSetExpression"}, func(name string) bool {
		return flow.IsNamed(t, "gorm.io/datatypes", name)
	})
}
