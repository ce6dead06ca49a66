package check

import (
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
	c.dialectors(beforeInstall)
}
