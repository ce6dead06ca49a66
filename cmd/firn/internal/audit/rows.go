package audit

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/sqltype"
)

// How many of a table's newest keys are searched for another generator's, and for Firn's.
const (
	maxRecent = 1_000_000
	maxIssued = 10_000
)

// pageSize is the most rows that Vitess lets a query return.
const pageSize = 10_000

// scan calls f with up to limit keys from low to high, largest first. That is one
// walk along the primary key's index, a page at a time.
func (a *audit) scan(ctx context.Context, key *column, low, high sqltype.ID, limit int, f func(sqltype.ID)) error {
	bounds := "%d AND %d"
	if key.text { // The order of text is right among keys of one length.
		bounds = "'%d' AND '%d'"
	}
	for ; limit > 0; limit -= pageSize {
		query := fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s BETWEEN %[3]s ORDER BY %[1]s DESC LIMIT %[4]d",
			a.Dialect.Quote(key.name), quoteTable(a.Dialect, key.table), fmt.Sprintf(bounds, low, high), min(limit, pageSize))
		var text string
		rows, next := 0, high
		err := a.each(ctx, query, nil, []any{&text}, func() {
			rows++
			n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			if id := sqltype.ID(n); err == nil && id >= low && id <= high {
				f(id)
				next = id - 1
			}
		})
		if err != nil {
			return fmt.Errorf("read %v: %w", key, err)
		}
		if rows < pageSize || next == high {
			break
		}
		high = next
	}
	return nil
}

// holdsOnly reports whether a text column has values, and a sample of them all match.
func (a *audit) holdsOnly(ctx context.Context, c *column, pattern *regexp.Regexp) (bool, error) {
	// The outer limit alone would read all of a table whose column is always empty.
	query := fmt.Sprintf("SELECT v FROM (SELECT %s AS v FROM %s LIMIT 1000) sample WHERE v <> '' LIMIT 50",
		a.Dialect.Quote(c.name), quoteTable(a.Dialect, c.table))
	var value string
	some, all := false, true
	if err := a.each(ctx, query, nil, []any{&value}, func() { some, all = true, all && pattern.MatchString(value) }); err != nil {
		return false, fmt.Errorf("read %v: %w", c, err)
	}
	return some && all, nil
}

// measure finds how far each key has got, and whether Firn issued any.
func (a *audit) measure(ctx context.Context) error {
	roster, err := a.Roster(ctx)
	if err != nil {
		return err
	}
	leases := newLeases(roster)
	a.hasFunction = a.function != "" && roster.Layout.Equal(a.Layout) &&
		slices.ContainsFunc(roster.Workers, func(w assigner.Worker) bool { return w.State == assigner.Permanent })
	for _, key := range a.keys {
		err := a.scan(ctx, key, 0, math.MaxInt64, 1, func(id sqltype.ID) { key.largest = id })
		if err == nil && key.filler == largestPlusOne {
			key.raised, err = a.isRaised(ctx, key)
		}
		if err == nil && key.filler == largestPlusOne && key.largest >= gapStart {
			err = a.scan(ctx, key, gapStart, raisedTo-1, 1, func(id sqltype.ID) { key.inGap = id })
			key.issued = key.inGap >= bridgeStart && key.raised
		}
		if err == nil && key.largest >= leases.low {
			err = a.scan(ctx, key, leases.low, leases.high, maxIssued, func(id sqltype.ID) { key.issued = key.issued || leases.cover(id) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// measureAhead finds the keys from next on that no lease accounts for. Firn's own can be
// ahead of the clock after a failover or a reservation.
func (a *audit) measureAhead(ctx context.Context, next sqltype.ID, leases leases) error {
	for _, key := range where(a.keys, func(c *column) bool { return c.largest >= next }) {
		if !leases.cover(key.largest) {
			key.ahead = key.largest
			continue
		}
		err := a.scan(ctx, key, next, key.largest, maxRecent, func(id sqltype.ID) {
			if id > key.ahead && !leases.cover(id) {
				key.ahead = id
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A sighting is the newest ID of a worker.
type sighting struct {
	id  sqltype.ID
	key *column
}

// recentWorkers returns the workers in the IDs from one time to another.
func (a *audit) recentWorkers(ctx context.Context, from, to time.Time) (map[worker]sighting, error) {
	newest := map[worker]sighting{}
	for _, key := range a.keys {
		err := a.scan(ctx, key, max(a.Layout.MinID(from), 1), a.Layout.MinID(to)-1, maxRecent, func(id sqltype.ID) {
			p := a.Layout.Decode(id)
			if w := (worker{p.Datacenter, p.Worker}); id > newest[w].id {
				newest[w] = sighting{id, key}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return newest, nil
}
