package assigner

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/snowflake"
)

const maxLease = 24 * time.Hour

type config struct {
	layout                  snowflake.Layout
	lease                   time.Duration
	namespace               string
	datacenter              int
	firstWorker, lastWorker int
	workersChosen           bool // by an option, or by the store
	maxSkew                 time.Duration
	log                     *slog.Logger
	sql                     sqldb.Options

	// In ticks: the lease, its end that is reserved for outages, how far a burst may
	// run ahead of the clock, and the narrowest span that is worth using.
	leaseTicks, reserveTicks, leadTicks, minSpanTicks int64
}

// newConfig applies the options and checks them against each other.
func newConfig(opts []Option) (config, error) {
	c := config{
		layout:    snowflake.Twitter(),
		namespace: "default",
		maxSkew:   5 * time.Minute,
		log:       slog.Default(),
	}
	if err := arg.Apply(&c, opts); err != nil {
		return c, err
	}

	tick, workers, datacenters := c.layout.Tick, 1<<c.layout.WorkerBits, 1<<c.layout.DatacenterBits
	if c.lease == 0 {
		c.lease = max(30*time.Second, 6*tick)
	}
	if !c.workersChosen {
		c.lastWorker = workers - 1
	}
	switch {
	case c.lease < 6*tick:
		return c, fmt.Errorf("lease %v is shorter than six ticks of %v", c.lease, tick)
	case c.lastWorker >= workers:
		return c, fmt.Errorf("worker %d is outside the layout's 0 to %d", c.lastWorker, workers-1)
	case c.datacenter < 0 || c.datacenter >= datacenters:
		return c, fmt.Errorf("datacenter %d is outside the layout's 0 to %d", c.datacenter, datacenters-1)
	}

	c.leaseTicks = int64(c.lease / tick)
	c.reserveTicks = c.leaseTicks / 6
	// Half a lease is what lies between a renewal that is due and the reserve.
	c.leadTicks = max(min(int64(time.Second/tick), c.leaseTicks/2), 1)
	c.minSpanTicks = max(c.leadTicks/4, 1)
	return c, nil
}

// newStoreConfig is newConfig for a store other than the SQL table.
func newStoreConfig(store Store, opts []Option) (config, error) {
	if err := arg.NotNil("the Store", store); err != nil {
		return config{}, err
	}
	if s, ok := store.(DefaultLeaseStore); ok {
		opts = append([]Option{WithLease(s.DefaultLease())}, opts...)
	}
	c, err := newConfig(opts)
	if err == nil && c.sql != (sqldb.Options{}) {
		return c, errors.New("WithTable, WithDialect and WithoutCreate apply only to a SQL database")
	}
	return c, err
}

// pool returns the workers that may be leased, as a store numbers them.
func (c *config) pool() workerRange {
	return workerRange{c.datacenter<<c.layout.WorkerBits | c.firstWorker, c.lastWorker - c.firstWorker + 1}
}

// splitWorker undoes a store's numbering.
func splitWorker(l snowflake.Layout, stored int) (datacenter, worker int) {
	return stored >> l.WorkerBits, stored & (1<<l.WorkerBits - 1)
}
