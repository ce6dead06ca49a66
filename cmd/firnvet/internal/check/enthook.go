package check

import (
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const (
	usesEntHook    = "the Ent hook is used"
	usesBulkUpsert = "Ent upserts in bulk"
)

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
			c.report(fresh, "enthook", "a new context hides the new keys from Firn's driver, so edges can reach the wrong rows: pass on the hook's context",
				c.announced(usesEntHook))
		}
	}
	for _, own := range c.ownCalls {
		switch name, receiver := own.fn.Name(), own.receiver(); {
		case strings.HasPrefix(name, "OnConflict") && strings.HasSuffix(receiver, "CreateBulk") && !c.Generated(own.Pos()):
			c.announce(usesBulkUpsert + " " + own.path + "." + strings.TrimSuffix(receiver, "CreateBulk"))
		case name == "ID" && strings.HasSuffix(receiver, "Mutation") && slices.ContainsFunc(mutates, func(next call) bool {
			return function(next.cursor) == function(own.cursor) && next.Pos() < own.Pos()
		}):
			c.report(own, "enthook", "in a bulk upsert, a hook sees the proposed key, which an existing row does not take: query the row by its unique fields",
				c.announced(usesEntHook), c.announced(usesBulkUpsert+" "+own.path+"."+strings.TrimSuffix(receiver, "Mutation")))
		}
	}
}
