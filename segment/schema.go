package segment

import (
	"cmp"
	"errors"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/sqldb"
)

// sqlConfig is the options that apply only to the SQL store.
type sqlConfig struct {
	sqldb.Options
	foreign *format // nil for Firn's own table
}

// A format is the way that one system keeps counters in a table.
type format struct {
	table      sqldb.Table
	key, count string // columns
	settings   string // yields the stride, remainder, random bits, step and format version
	also       string // further assignments at each advance
	ahead      int64  // how far the count column is above Counter.Last
}

const formatVersion = 1

var (
	firnFormat = format{
		table: "firn_segments", key: "name", count: "last_granted",
		settings: "stride, remainder, random_bits, 0, format_version",
	}

	// Leaf's max_id is the first number that has not been granted.
	leafFormat = format{
		table: "leaf_alloc", key: "biz_tag", count: "max_id", ahead: 1,
		settings: "1, 0, 0, step, 1",
	}

	// TinyID's max_id is the last number that has been. Its writers swap on version.
	tinyIDFormat = format{
		table: "tiny_id_info", key: "biz_type", count: "max_id",
		settings: "delta, remainder, 0, step, 1",
		also:     ", version = version + 1, update_time = CURRENT_TIMESTAMP",
	}
)

func (c sqlConfig) format() format {
	f := *cmp.Or(c.foreign, &firnFormat)
	f.table = cmp.Or(c.Table, f.table)
	return f
}

func (f format) columns() string { return f.key + ", " + f.count + ", " + f.settings }

func createTable(d sqldb.Dialect, table sqldb.Table) string {
	return d.CreateTable(table,
		"name "+d.KeyType(arg.MaxNameBytes)+" NOT NULL",
		"last_granted BIGINT NOT NULL",
		"stride BIGINT NOT NULL",
		"remainder BIGINT NOT NULL",
		"random_bits INTEGER NOT NULL",
		"format_version INTEGER NOT NULL",
		"PRIMARY KEY (name)",
	)
}

// Schema returns the statements that create the table of counters on "mysql",
// "postgres" or "sqlite", for teams that run their own migrations. It heeds
// [WithTable]. A generator needs SELECT and UPDATE on the table, and INSERT to
// create a counter.
func Schema(dialect string, opts ...Option) (statements []string, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	d, err := sqldb.ParseDialect(dialect)
	if err != nil {
		return nil, err
	}
	if cfg.sql.foreign != nil {
		return nil, errors.New("there is no schema for Leaf's or TinyID's table; it must already exist")
	}
	return []string{createTable(d, cfg.sql.format().table)}, nil
}
