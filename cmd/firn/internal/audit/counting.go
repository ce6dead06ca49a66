package audit

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// On MySQL a writer that leaves the key out gets the largest plus one. Once a
// snowflake is stored, that is the very ID that its generator issues next. The bridge
// is a deploy in between: AUTO_INCREMENT is raised, and new writers take their keys
// from a counter in the gap below it, which moves nobody's next key. All of these keys
// sort below every snowflake, and JavaScript can still read them as numbers.
const (
	gapStart    = 500_000_000_000 // leaves old writers room until the SQL is run
	bridgeStart = 1_000_000_000_000
	raisedTo    = 2_000_000_000_000
	liftedTo    = 3_000_000_000_000 // where a counter that is kept goes on
	bridgeEnd   = 4_000_000_000_000
)

// autoIncrement finds the keys that the database still fills.
func (a *audit) autoIncrement(ctx context.Context) (findings []Finding, err error) {
	bridge := a.Layout.MinID(time.Now()) > bridgeEnd &&
		!slices.ContainsFunc(a.keys, func(c *column) bool { return c.counts && (c.inGap || c.largest > bridgeEnd) })
	unsafe := a.Layout.MinID(a.Layout.End().Add(-a.Layout.Tick)) > maxSafe
	for _, key := range a.keys {
		if !key.counts {
			continue
		}
		f, err := a.stopCounting(ctx, key, bridge)
		if err != nil {
			return nil, err
		}
		f.Kind, f.Columns = AutoIncrement, []string{key.String()}
		f.Problem = fmt.Sprintf("The database still fills %v.", key)
		if unsafe && key.largest <= maxSafe {
			f.Advice += adviceJSON
		}
		findings = append(findings, f)
	}
	return findings, nil
}

// maxSafe is the largest integer that JavaScript reads exactly.
const maxSafe = 1<<53 - 1

const adviceJSON = " JavaScript rounds a snowflake that it gets as a number: if clients see this key, make it a sqltype.ID before one is stored."

const adviceStopFirst = "A writer that leaves the key out gets the largest plus one, which can be the ID that Firn issues next. " +
	"Stop every such writer before a snowflake is stored, or at once if one has been. The second script makes a missing key an error, " +
	"and can run now if every writer already sets the key."
