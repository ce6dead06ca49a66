package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	bridgeEnd   = 4_000_000_000_000 // leaves room to keep the counter, above the old writers' keys
)

const nameTables = "The scripts change this only in tables that you name. Pass those that Firn does not fill to --except."

// canBridge reports whether the move has yet to begin, and the keys leave room for the bridge.
func (a *audit) canBridge() bool {
	inTheWay := func(c *column) bool {
		return c.issued || c.filler == largestPlusOne && (c.inGap > 0 || c.largest > bridgeEnd)
	}
	return a.Dialect == my && a.Layout.MinID(time.Now()) > bridgeEnd && !slices.ContainsFunc(a.keys, inTheWay)
}

// canLengthen reports whether the first script may give the old writers long keys in a table.
func (a *audit) canLengthen(key *column) bool { return a.isNamed(key) && len(a.refusing) == 0 }

func (a *audit) needsRaise(key *column) bool {
	return a.Rolling && key.filler == largestPlusOne && !key.raised && a.bridge && a.canLengthen(key)
}

// stops reports whether the second script takes the key from the database.
func (a *audit) stops(key *column) bool {
	canStop := key.filler == largestPlusOne || key.filler == expression || key.filler == sequence && a.DropSequences
	return canStop && a.isNamed(key)
}

func (a *audit) stillFilled() []string {
	return names(where(a.keys, func(c *column) bool {
		return c.trigger != "" || c.filler != nobody && !a.stops(c) && !a.takesFunction(c)
	}))
}

// checkRolling refuses a rolling deploy that cannot be prepared, since its counter would move AUTO_INCREMENT.
func (a *audit) checkRolling() error {
	stuck := where(a.keys, func(c *column) bool {
		return c.filler == largestPlusOne && a.isNamed(c) && !c.raised && !a.needsRaise(c)
	})
	switch {
	case !a.Rolling || len(stuck) == 0:
		return nil
	case len(a.refusing) > 0:
		return fmt.Errorf("--rolling: %v has no partition for a raised key; check without --rolling for the fix", a.refusing[0])
	}
	return fmt.Errorf("--rolling cannot prepare %v: it needs MySQL or MariaDB, keys below %d and none from Firn; "+
		"stop the old release before the new one starts instead", stuck[0], gapStart)
}

// filled finds the keys that the database fills. Keys with the same advice share a finding.
func (a *audit) filled(ctx context.Context) (findings []Finding, err error) {
	if err := a.checkRolling(); err != nil {
		return nil, err
	}
	var computed []Finding
	for _, key := range a.keys {
		if f, found := computedKey(key); found {
			computed = append(computed, f)
		}
		f, err := a.filledKey(ctx, key)
		if err != nil {
			return nil, err
		}
		if f.Advice == "" {
			continue
		}
		i := slices.IndexFunc(findings, func(other Finding) bool { return other.Advice == f.Advice })
		if i < 0 {
			i, findings = len(findings), append(findings, Finding{Kind: AutoIncrement, Advice: f.Advice, Option: f.Option})
		}
		same := &findings[i]
		same.Columns, same.before, same.after = append(same.Columns, key.String()), append(same.before, f.before...), append(same.after, f.after...)
	}
	for i, f := range findings {
		findings[i].Problem = "The database still fills " + strings.Join(f.Columns, ", ") + "."
	}
	return append(findings, computed...), nil
}

// filledKey returns the advice and the SQL for one key, if it needs any.
func (a *audit) filledKey(ctx context.Context, key *column) (f Finding, err error) {
	var advice []string
	switch {
	case key.filler == largestPlusOne:
		advice = append(advice, "A writer that leaves the key out gets the largest plus one, which can be the ID that Firn issues next. "+
			"Stop every such writer before a snowflake is stored, or at once if one has been.")
		switch {
		case a.needsRaise(key) || a.Rolling && a.bridge && key.raised:
			advice = append(advice, "For the rolling deploy, run the first script, which raises AUTO_INCREMENT, and deploy with the counter below as the source of keys. "+
				"Deploy with assigner.Open only when no old writer is left.")
			f.Option = fmt.Sprintf(`segment.Open(ctx, db, "bridge", segment.WithStart(%d))`, bridgeStart)
		case a.bridge && !a.Rolling:
			advice = append(advice, "If no code relies on the order of these keys, --rolling prepares a deploy with no downtime.")
		}
		if a.needsRaise(key) {
			f.before = []string{fmt.Sprintf("ALTER TABLE %s AUTO_INCREMENT = %d", quoteTable(my, key.table), raisedTo)}
		}
	case key.filler == expression:
		advice = append(advice, "The default is an expression, whose values may meet Firn's IDs.")
	case key.identity == "a" && !a.takesFunction(key):
		advice = append(advice, "GENERATED ALWAYS refuses Firn's keys, and the first script lets them in.")
		if a.isNamed(key) {
			f.before = []string{alterColumn(key, "SET GENERATED BY DEFAULT")}
		}
	}

	switch {
	case a.stops(key):
		advice = append(advice, "The second script makes a missing key an error.")
		f.after, err = a.stopFilling(ctx, key)
	case len(advice) > 0 && !a.isNamed(key):
		advice = append(advice, nameTables)
	}
	f.Advice = strings.Join(advice, " ")
	return f, err
}

// computedKey reports a key that the database sets in a way that no script can undo.
func computedKey(key *column) (f Finding, found bool) {
	const otherwise = " Or leave the table out of Firn, and pass it to --except."
	f = Finding{Kind: Computed, Columns: []string{key.String()}}
	switch {
	case key.trigger != "":
		f.Problem = fmt.Sprintf("The trigger %q sets %v.", key.trigger, key)
		f.Advice = "Before Firn writes here, make the trigger keep a key that the writer has set. Remove it once every writer sets one." + otherwise
	case key.filler == otherColumns:
		f.Problem = fmt.Sprintf("%v is a generated column, which no writer can set.", key)
		f.Advice = "Make it an ordinary column." + otherwise
	case key.filler == fixedDefault:
		f.Problem = fmt.Sprintf("The default of %v is an expression, whose values may meet Firn's IDs.", key)
		f.Advice = "Rebuild the table without that default once every writer sets the key." + otherwise
	}
	return f, f.Problem != ""
}
