package audit

import (
	"context"
	"fmt"
	"strings"
)

// A sequence's keys sort before every snowflake, so a row from an old release or from raw SQL
// would look older than it is. On PostgreSQL, firn_next_id() takes the sequence's place.

// takesFunction reports whether the first script makes firn_next_id() the key's default.
func (a *audit) takesFunction(key *column) bool {
	return key.filler == sequence && !key.text && a.hasFunction && !a.DropSequences && a.canLengthen(key)
}

// keyOrder finds the tables that get keys from both Firn and a sequence, or are about to.
func (a *audit) keyOrder(context.Context) (findings []Finding, _ error) {
	if keys := where(a.keys, a.takesFunction); len(keys) > 0 {
		f := outOfOrder(keys, "The first script makes firn_next_id() the default, so that every writer's keys are in time order. "+
			"With Ent, the running release must first skip changes to columns, or its migration will fail.")
		f.before = []string{a.awaitFunction()}
		for _, key := range keys {
			change := "SET DEFAULT " + a.function + "()"
			if key.identity != "" {
				change = "DROP IDENTITY, ALTER COLUMN " + pg.Quote(key.name) + " " + change
			}
			f.before = append(f.before, alterColumn(key, change))
		}
		findings = append(findings, f)
	}

	rest := where(a.keys, func(c *column) bool {
		return c.filler == sequence && (c.issued || a.isNamed(c)) && !a.takesFunction(c) && !a.stops(c)
	})
	if len(rest) == 0 {
		return findings, nil
	}
	advice := "Stop the writers that leave the key out, name the tables, and pass --drop-sequences for the second script."
	switch {
	case a.Dialect != pg:
	case len(a.refusing) > 0:
		advice = "The first script can replace the sequence only when an ID fits " + strings.Join(names(a.refusing), ", ") + "."
	default:
		advice = `Run "firn function" on this database, and then the first script for these tables. If the leases are elsewhere: ` + strings.ToLower(advice)
	}
	return append(findings, outOfOrder(rest, advice)), nil
}

func outOfOrder(keys []*column, advice string) Finding {
	columns := names(keys)
	return Finding{
		Kind: KeyOrder, Columns: columns, Advice: advice,
		Problem: "A sequence also fills " + strings.Join(columns, ", ") + ", and its keys sort before every key from Firn.",
	}
}

// awaitFunction returns a statement that waits for the clock to reach the function's IDs. Those
// of a new function are a lease ahead, and would sort after the next release's first keys.
func (a *audit) awaitFunction() string {
	l := a.Layout
	return fmt.Sprintf("SELECT pg_sleep(%.3f + (%s() >> %d) * %v - date_part('epoch', clock_timestamp()))",
		float64(l.Epoch.UnixMilli())/1000, a.function, l.DatacenterBits+l.WorkerBits+l.SequenceBits, l.Tick.Seconds())
}
