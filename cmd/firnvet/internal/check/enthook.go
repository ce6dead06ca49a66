package check

import (
	"slices"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const usesEntHook = "the Ent hook is used"

// entHooks reports an Ent hook that gets in the way of Firn's.
func (c *checker) entHooks() {
	var mutates []call
	for _, call := range c.calls {
		switch {
		case call.is(flow.EntIDPath, "Hook", "HookOf"):
			c.announce(usesEntHook)
		case call.is(flow.EntPath, "Mutate") && !c.Generated(call.Pos()):
			mutates = append(mutates, call)
		}
	}
	for _, fresh := range c.calls {
		if fresh.is("context", "Background", "TODO") && slices.ContainsFunc(mutates, func(next call) bool { return next.Args[0] == fresh.CallExpr }) {
			c.report(fresh, "enthook", "a new context hides the new keys from Firn's driver, so bulk upserts fail: pass on the hook's context",
				c.announced(usesEntHook))
		}
	}
}
