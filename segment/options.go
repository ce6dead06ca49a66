package segment

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/sqltype"
)

// An Option changes a default. A bad value is an error from the function that
// the Option is given to.
type Option func(*config) error

// WithStep sets the first and smallest number of IDs in a range. Later ranges grow
// with demand. At least nine tenths of a step are normally buffered, or half of that
// on a SQLite file, and a restart of a quiet process skips up to two steps.
//
// The default is 1,000; on SQLite, where a transaction cannot use more IDs than are
// buffered, 10,000; and on Leaf's or TinyID's table, the row's own step. On a daily
// counter the default is at most a thousandth of a day's IDs, and any step is at most a
// 64th of those left.
func WithStep(n int64) Option {
	return func(c *config) error {
		c.step = n
		return checkStep(n)
	}
}

func checkStep(n int64) error {
	if n < 1 || n > maxStep {
		return fmt.Errorf("step %d is not between 1 and %d", n, int64(maxStep))
	}
	return nil
}

// WithJump sets how many IDs a counter skips after a failover or a restore. No ID
// repeats if the store lost fewer than that. Zero suits only a store that never loses a
// write.
//
// The default is a million, or 16 times the largest range if that is more, but at most
// a sixteenth of the IDs that are left.
func WithJump(n int64) Option {
	return func(c *config) error {
		if c.jump = n; n < 0 {
			return fmt.Errorf("jump %d is negative", n)
		}
		return nil
	}
}

// WithDaily makes each ID the date in zone followed by a count of 1 to 10 digits, which
// restarts at 1 each day. Both settings are pinned when the counter is created. It
// cannot be combined with a remainder or random bits.
//
// If the hosts' clocks disagree, a new range has the latest date that any has used. A
// day that runs out of digits is [ErrExhausted] until midnight.
func WithDaily(zone *time.Location, digits int) Option {
	return func(c *config) error {
		if zone == nil {
			return errors.New("the zone is nil")
		}
		if digits < 1 || digits > maxDigits {
			return fmt.Errorf("%d digits are not between 1 and %d", digits, maxDigits)
		}
		c.zone, c.shape.digits = zone, digits
		var err error
		c.shape.zone, err = arg.Name("the zone's name", zoneName(zone))
		return err
	}
}

// WithoutCache buffers no IDs, as with a ticket table or Redis's INCR. Each
// Next or Fill waits for one write to the store, so its IDs are above those of every
// call that has returned in any process that also buffers none. Calls that wait
// together share a write.
//
// The write needs a connection of its own and, on SQLite, the write lock: the
// caller's transaction must leave both free.
func WithoutCache() Option {
	return func(c *config) error {
		c.uncached = true
		return nil
	}
}

// WithStart issues no ID below first, such as a number above an existing table's
// keys; the default is 1. It raises a counter that is lower, and never lowers one.
func WithStart(first sqltype.ID) Option {
	return func(c *config) error {
		if first < 1 {
			return fmt.Errorf("start %d is not positive", first)
		}
		c.start = first
		return nil
	}
}

// WithRemainder issues only the numbers n with n % stride == remainder, and leaves
// the rest to other databases. It is pinned when the counter is created. To use
// several databases in one process, see [OpenMasters].
func WithRemainder(remainder, stride int64) Option {
	return func(c *config) error {
		c.shape.stride, c.shape.remainder = stride, remainder
		return shape{stride: stride, remainder: remainder}.check()
	}
}

// WithRandomBits puts n bits from crypto/rand, at most 48, below the counter in
// each ID, so that a guess at a neighbour is right once in 2^n. The counter keeps
// 63-n bits. It is pinned when the counter is created.
func WithRandomBits(n int) Option {
	return func(c *config) error {
		c.shape.randomBits = n
		return shape{stride: 1, randomBits: n}.check()
	}
}

// WithExistingCounter makes a counter that is missing at the start [ErrNotFound]. The
// counter's pinned settings apply unless options state them.
//
// Use it in production with [Create], because a process that has just started
// cannot tell a deleted counter from a new one.
func WithExistingCounter() Option {
	return func(c *config) error {
		c.existing = true
		return nil
	}
}

// WithLogger sets where troubles and recoveries are logged, once each; the default
// is [slog.Default]. A healthy generator logs nothing.
func WithLogger(log *slog.Logger) Option {
	return func(c *config) error {
		c.log = log
		return arg.NotNil("the logger", log)
	}
}

// WithTable names the SQL table of counters, as "table" or "schema.table"; the
// default is "firn_segments".
func WithTable(table string) Option {
	return func(c *config) error { return c.sql.SetTable(table) }
}

// WithDialect names the database as "mysql", "postgres" or "sqlite". It is needed
// only behind a proxy that strips SQL comments, which hides MySQL.
func WithDialect(dialect string) Option {
	return func(c *config) error { return c.sql.SetDialect(dialect) }
}

// WithoutCreate makes a missing SQL table an error. [Schema] returns the statement
// for your own migration. A missing counter is still created.
func WithoutCreate() Option {
	return func(c *config) error {
		c.sql.MustExist = true
		return nil
	}
}

// WithLeafTable uses an existing row of Leaf's table, "leaf_alloc" unless
// [WithTable] names another. Leaf may keep running on it.
func WithLeafTable() Option { return withFormat(&leafFormat) }

// WithTinyIDTable uses an existing row of TinyID's table, "tiny_id_info"
// unless [WithTable] names another. TinyID may keep running on it.
func WithTinyIDTable() Option { return withFormat(&tinyIDFormat) }

func withFormat(f *format) Option {
	return func(c *config) error {
		if c.sql.foreign != nil && c.sql.foreign != f {
			return errors.New("a table cannot be both Leaf's and TinyID's")
		}
		c.sql.foreign = f
		return nil
	}
}
