package segment

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/sqltype"
)

// An Option changes a default. A bad value is an error from the function that
// the Option is given to.
type Option func(*config) error

// WithStep sets the first and smallest number of IDs in a range. Later ranges grow
// with demand. At least nine tenths of a step are normally buffered, and a restart
// of a quiet process skips up to two steps.
//
// The default is 1,000; on SQLite, where a transaction cannot use more IDs than are
// buffered, 5,000; and on Leaf's or TinyID's table, the row's own step.
func WithStep(n int64) Option {
	return func(c *config) error {
		if n < 1 || n > maxStep {
			return fmt.Errorf("step %d is not between 1 and %d", n, int64(maxStep))
		}
		c.step = n
		return nil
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

// WithExistingCounter creates nothing: a missing counter is [ErrNotFound]. The
// counter's own remainder and random bits apply unless options state them.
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
		if c.log = log; log == nil {
			return errors.New("the logger is nil")
		}
		return nil
	}
}

// WithTable names the SQL table of counters, as "table" or "schema.table"; the
// default is "firn_segments".
func WithTable(table string) Option {
	return func(c *config) (err error) {
		c.sql.table, err = sqldb.ParseTable(table)
		return err
	}
}

// WithDialect names the database as "mysql", "postgres" or "sqlite". It is needed
// only behind a proxy that strips SQL comments, which hides MySQL.
func WithDialect(dialect string) Option {
	return func(c *config) (err error) {
		c.sql.dialect, err = sqldb.ParseDialect(dialect)
		return err
	}
}

// WithoutCreate makes a missing SQL table an error. [Schema] returns the statement
// for your own migration. A missing counter is still created.
func WithoutCreate() Option {
	return func(c *config) error {
		c.sql.mustExist = true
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
