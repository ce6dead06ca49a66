package assigner

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/sqltype"
)

// Reserve takes IDs for n rows, and returns a SQL expression that gives them. The
// expression reads a column named n that numbers the rows from 1. It is valid in MySQL,
// MariaDB, PostgreSQL and SQLite, and is NULL for any other n. Use each n once.
//
// Reserve leases a worker as [Open] does, uses up whole ticks of it, and frees it.
// It refuses more IDs than a worker has in half a lease: 61 million by default.
func Reserve(ctx context.Context, db *sql.DB, n int64, opts ...Option) (expression string, err error) {
	return onSQL(ctx, db, opts, block(n).reserve)
}

// StoreReserve is [Reserve] on any other store.
func StoreReserve(ctx context.Context, store Store, n int64, opts ...Option) (expression string, err error) {
	return onStore(ctx, store, opts, block(n).reserve)
}

// A block is a number of IDs.
type block int64

func (b block) reserve(ctx context.Context, store Store, cfg config) (string, error) {
	l, n := cfg.layout, int64(b)
	if limit := cfg.leaseTicks / 2 << l.SequenceBits; n < 1 || n > limit {
		return "", fmt.Errorf("cannot reserve %d IDs: this layout and lease allow 1 to %d at once", n, limit)
	}
	g, err := startOnHost(ctx, store, cfg)
	if err != nil {
		return "", err
	}
	worker, tick, err := g.useTicks(ctx, (n-1)>>l.SequenceBits+1)
	if err = errors.Join(err, g.Close()); err != nil {
		return "", err
	}

	nodeBits := l.DatacenterBits + l.WorkerBits
	first, step := tick<<(nodeBits+l.SequenceBits)|worker<<l.SequenceBits, ""
	if l.WorkerLast {
		first, step = tick<<(nodeBits+l.SequenceBits)|worker, fmt.Sprint(" * ", 1<<nodeBits)
	}
	// The offset makes PostgreSQL count in 64 bits, since no cast is valid on every
	// database. Shifts keep MySQL out of decimals, and n | 0 finds a fraction.
	const offset int64 = 1 << 32
	return fmt.Sprintf("CASE WHEN n BETWEEN 1 AND %d AND n = (n | 0) THEN %d + (((n + %d) >> %d) - %d) * %d + ((n + %[3]d) & %[7]d)%s END",
		n, first, offset-1, l.SequenceBits, offset>>l.SequenceBits, int64(1)<<(nodeBits+l.SequenceBits), 1<<l.SequenceBits-1, step), nil
}

// useTicks marks the next ticks as used. Only a span that starts above a fence is too
// narrow for them, and renewals widen it.
func (g *Generator) useTicks(ctx context.Context, ticks int64) (worker, first int64, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*g.cfg.lease)
	defer cancel()
	for {
		var one [1]sqltype.ID
		g.lock()
		first = max(g.position().now, g.minter.NextTick())
		last, changed, failure := first+ticks-1, g.changed, g.failure
		used := g.minter.Fill(one[:], last, last) == 1
		worker, final := g.minter.Span().Worker, g.minter.FinalTick()
		g.mu.Unlock()

		if used {
			return int64(worker), first, nil
		} else if last > final {
			return 0, 0, errRanOut(g.cfg.layout)
		}
		if g.sys.wait(ctx, changed, g.cfg.lease); ctx.Err() != nil {
			return 0, 0, fmt.Errorf("%w: %w (%w)", ErrUnavailable, cmp.Or(failure, await.ErrNoAnswer), ctx.Err())
		}
	}
}
