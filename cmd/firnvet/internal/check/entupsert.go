package check

import (
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

const usesMySQL = "MySQL's driver is imported"

// entUpsertIDs reports a call that Ent refuses on MySQL for a key that is not a
// plain integer.
func (c *checker) entUpsertIDs() {
	for _, pkg := range c.Types.Imports() {
		if pkg.Path() == "github.com/go-sql-driver/mysql" {
			c.announce(usesMySQL)
		}
	}
	for _, call := range c.ownCalls {
		if call.is(call.path, "ID", "IDX") && strings.HasSuffix(call.receiver(), "UpsertOne") && !c.Generated(call.Pos()) &&
			call.fn.Signature().Results().Len() > 0 && isIDType(flow.Deref(call.fn.Signature().Results().At(0).Type())) {
			c.report(call, "entupsert", "on MySQL, Ent cannot return this key from an upsert: call Exec, then ID on the builder's Mutation", c.announced(usesMySQL))
		}
	}
}
