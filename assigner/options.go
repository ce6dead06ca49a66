package assigner

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/snowflake"
)

// An Option changes a default. A bad value is an error from the function that
// the Option is given to.
type Option func(*config) error

// WithLayout sets how IDs are split into bits; the default is [snowflake.Twitter].
// The first generator of a namespace pins its layout for all others.
func WithLayout(layout snowflake.Layout) Option {
	return func(c *config) error {
		c.layout = layout
		c.layout.Epoch = layout.Epoch.UTC() // without any monotonic reading
		// The top bit of a 64-bit layout is the sign, which is never set.
		c.layout.TimeBits = min(layout.TimeBits, 63-layout.DatacenterBits-layout.WorkerBits-layout.SequenceBits)
		return layout.Validate()
	}
}

// WithLease sets how long a worker stays taken after its process dies; the default
// is 30 seconds, or 5 minutes on Nacos. It must be at least six ticks and at most a
// day. The lease is renewed every third of this, and its last sixth is the reserve.
func WithLease(d time.Duration) Option {
	return func(c *config) error {
		if d <= 0 || d > maxLease {
			return fmt.Errorf("lease %v is not between six ticks and a day", d)
		}
		c.lease = d
		return nil
	}
}

// WithNamespace picks a separate pool of workers; the default is "default". Two
// namespaces issue the same IDs, so all writers to a table must use one. The name
// has at most 128 bytes, and white space around it is ignored.
func WithNamespace(namespace string) Option {
	return func(c *config) (err error) {
		c.namespace, err = arg.Name("namespace", namespace)
		return err
	}
}

// WithDatacenter sets the datacenter in every ID; the default is 0. The layout
// needs datacenter bits, and each datacenter has its own workers.
func WithDatacenter(datacenter int) Option {
	return func(c *config) error {
		c.datacenter = datacenter
		return nil
	}
}

// WithWorkers leases only the workers from first to last, inclusive, and leaves
// the rest to writers that have fixed worker IDs. The default is the range of the
// namespace's first generator, so that a process which omits the option keeps to it.
func WithWorkers(first, last int) Option {
	return func(c *config) error {
		if first < 0 || last < first {
			return fmt.Errorf("workers %d to %d are not a range of workers", first, last)
		}
		c.firstWorker, c.lastWorker, c.workersChosen = first, last, true
		return nil
	}
}

// WithMaxSkew sets how far the store's clock may be from the host's; the default
// is 5 minutes. The limit keeps a wrong clock out of IDs, and has no bearing on
// their uniqueness.
func WithMaxSkew(d time.Duration) Option {
	return func(c *config) error {
		if d <= 0 {
			return fmt.Errorf("maximum skew %v is not positive", d)
		}
		c.maxSkew = min(d, 100*365*24*time.Hour) // so that sums cannot overflow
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

// WithTable names the SQL table of workers, as "table" or "schema.table"; the
// default is "firn_workers". A second table has the same name with "_layout".
func WithTable(table string) Option {
	return func(c *config) error { return c.sql.SetTable(table) }
}

// WithDialect names the database as "mysql", "postgres" or "sqlite". It is needed
// only behind a proxy that strips SQL comments, which hides MySQL.
func WithDialect(dialect string) Option {
	return func(c *config) error { return c.sql.SetDialect(dialect) }
}

// WithoutCreate makes a missing SQL table an error. [Schema] returns the
// statements for your own migration.
func WithoutCreate() Option {
	return func(c *config) error {
		c.sql.MustExist = true
		return nil
	}
}
