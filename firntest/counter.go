// Package firntest helps to test an application that uses Firn: it has
// sources of IDs that need no database, and a check for JSON responses.
package firntest

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/firnid/firn/sqltype"
)

var errOverflow = errors.New("firntest: the counter has reached the largest ID")

// Counter is a Source that counts up by one, with no database. Its IDs are
// unique only within one Counter, so it is for tests. The zero Counter starts
// at 1. It is safe for concurrent use and never blocks.
type Counter struct {
	mu   sync.Mutex
	last sqltype.ID
}

var _ sqltype.Source = (*Counter)(nil)

// NewCounter returns a Counter whose first ID is first, or 1 if first is less:
// zero means "no ID" to GORM and Ent.
func NewCounter(first sqltype.ID) *Counter {
	return &Counter{last: max(first, 1) - 1}
}

// Next returns the next number.
func (c *Counter) Next(ctx context.Context) (sqltype.ID, error) {
	var one [1]sqltype.ID
	err := c.Fill(ctx, one[:])
	return one[0], err
}

// Fill puts consecutive numbers in dst. It fails only if they would overflow.
func (c *Counter) Fill(_ context.Context, dst []sqltype.ID) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if sqltype.ID(len(dst)) > math.MaxInt64-c.last {
		return errOverflow
	}
	for i := range dst {
		c.last++
		dst[i] = c.last
	}
	return nil
}
