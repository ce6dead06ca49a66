package audit

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/firnid/firn/sqltype"
)

// maxRecent is how many of a table's newest keys are looked at.
const maxRecent = 1_000_000

// scan calls f with up to limit keys from low to high, largest first. That is one
// walk along the primary key's index.
func (a *audit) scan(ctx context.Context, key *column, low, high sqltype.ID, limit int, f func(sqltype.ID)) error {
	var id sqltype.ID
	query := fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s BETWEEN %[3]d AND %[4]d ORDER BY %[1]s DESC LIMIT %[5]d",
		a.Dialect.Quote(key.name), quoteTable(a.Dialect, key.table), low, high, limit)
	if err := a.each(ctx, query, nil, []any{&id}, func() { f(id) }); err != nil {
		return fmt.Errorf("read %v: %w", key, err)
	}
	return nil
}

// measure finds how far each key has got.
func (a *audit) measure(ctx context.Context) error {
	for _, key := range a.keys {
		err := a.scan(ctx, key, 0, math.MaxInt64, 1, func(id sqltype.ID) { key.largest = id })
		if err == nil && key.counts && key.largest >= gapStart {
			err = a.scan(ctx, key, gapStart, raisedTo-1, 1, func(sqltype.ID) { key.inGap = true })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A worker is numbered within its datacenter.
type worker struct{ datacenter, number int }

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
