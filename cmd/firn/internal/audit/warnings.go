package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/firnid/firn/sqltype"
)

// maxSafe is the largest integer that JavaScript reads exactly.
const maxSafe = 1<<53 - 1

var (
	listName = regexp.MustCompile(`(?i)(ancest\w+|lineage|path|paths|ids|tree)$`)
	idList   = regexp.MustCompile(`^[\d,./|;:{}\[\] -]+$`)
)

// lastID is about the largest ID of the layout.
func (a *audit) lastID() sqltype.ID { return a.Layout.MinID(a.Layout.End().Add(-a.Layout.Tick)) }

// warnings says what can break in an application that is used to small keys, until
// Firn has issued one.
func (a *audit) warnings(ctx context.Context) ([]string, error) {
	small := func(c *column) bool { return c.largest < gapStart && (c.filler != nobody || c.narrow) }
	if !slices.ContainsFunc(a.keys, small) || slices.ContainsFunc(a.keys, func(c *column) bool { return c.issued }) {
		return []string{}, nil
	}
	length := len(a.Layout.MinID(time.Now()).String())
	long := fmt.Sprintf("New keys will have %d digits", length)
	if slices.ContainsFunc(a.keys, a.needsRaise) {
		long += ", and 13 as soon as the first script has run"
	} else if slices.ContainsFunc(a.keys, a.takesFunction) {
		long += " as soon as the first script has run"
	}
	warnings := []string{long + ". Before you start, fix code that holds a key in 32 bits, such as int32 or strconv.ParseUint(s, 10, 32), " +
		"and lengthen text columns that hold keys or lists of keys."}

	for _, c := range a.columns {
		if c.length == 0 || !listName.MatchString(c.name) || !a.isAudited(c) {
			continue
		}
		isList, err := a.holdsOnly(ctx, c, idList)
		if err != nil {
			return nil, err
		}
		if isList {
			warnings = append(warnings, fmt.Sprintf("%v looks like a list of keys. As %s it has room for %d.", c, c.kind, c.length/(length+1)))
		}
	}
	if a.lastID() > maxSafe {
		warnings = append(warnings, "JavaScript rounds this layout's IDs when it gets them as numbers. If clients see a key, "+
			"use the JavaScriptSafe layout (--layout javascript-safe), or make the key a sqltype.ID before one is stored.")
	}
	return warnings, nil
}
