package assigner

import (
	"cmp"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/sqldb"
)

const (
	defaultTable  = "firn_workers"
	workerColumns = "worker, owner, until_tick, host, pid, claimed_ms, renewed_ms"
)

// A table is one of the two that the SQL store uses.
type table struct {
	name         sqldb.Table
	columns, ddl string
}

func tables(base sqldb.Table, d sqldb.Dialect) (workers, layouts table) {
	base = cmp.Or(base, defaultTable)
	namespace := "namespace " + d.KeyType(arg.MaxNameBytes) + " NOT NULL"
	workers = table{base, workerColumns, d.CreateTable(base,
		namespace,
		"worker BIGINT NOT NULL",
		"owner "+d.KeyType(64)+" NOT NULL",
		"until_tick BIGINT NOT NULL",
		"host VARCHAR(255) NOT NULL",
		"pid BIGINT NOT NULL",
		"claimed_ms BIGINT NOT NULL",
		"renewed_ms BIGINT NOT NULL",
		"PRIMARY KEY (namespace, worker)",
	)}
	layouts = table{base + "_layout", "layout", d.CreateTable(base+"_layout",
		namespace,
		"layout TEXT NOT NULL",
		"PRIMARY KEY (namespace)",
	)}
	return workers, layouts
}

// Schema returns the statements that create Firn's tables on "mysql", "postgres" or
// "sqlite", for teams that run their own migrations. It heeds [WithTable]. A
// generator needs SELECT, INSERT and UPDATE on the tables.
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
	workers, layouts := tables(cfg.sql.Table, d)
	return []string{workers.ddl, layouts.ddl}, nil
}
