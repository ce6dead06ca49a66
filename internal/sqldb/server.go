package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
)

// server is what sets a server apart from others of its dialect.
type server struct {
	version string // MySQL and PostgreSQL

	galera bool // MySQL: it is a node of a Galera cluster
	group  bool // MySQL: it is one of several primaries under Group Replication
	chains bool // MySQL: a plain COMMIT starts another transaction, or disconnects

	// The rest is for SQLite.
	memory *memory // there is no file
	local  bool    // this process locks and syncs the database
	file   string  // its path, if it has one on this host
	beside bool    // it is Firn's own file, and the pool only supplies the driver
	modeOf string  // the file whose permissions that gets
}

func (s server) is(product string) bool { return strings.Contains(s.version, product) }

// detectDialect is valid in every dialect and looks at no driver type, so it
// sees through wrappers. Only MySQL runs the comment; only SQLite keeps the .5.
const detectDialect = `SELECT CASE WHEN 0 /*! +1 */ = 1 THEN 'mysql' WHEN CAST(1.5 AS DECIMAL(2,0)) = 2 THEN 'postgres' ELSE 'sqlite' END`

func (db *DB) inspect(ctx context.Context) error {
	if db.Dialect == "" {
		if err := db.require(ctx, detectDialect, &db.Dialect); err != nil {
			return err
		}
	}
	// Other databases pass for one of the three, until they are asked something of its own.
	switch db.Dialect {
	case MySQL:
		return db.inspectMySQL(ctx)
	case Postgres:
		return db.require(ctx, "SELECT version() WHERE current_setting('server_version_num') <> ''", &db.version)
	default:
		return db.inspectSQLite(ctx)
	}
}

// inspectMySQL uses SHOW because selecting a variable that a server lacks is an error.
func (db *DB) inspectMySQL(ctx context.Context) error {
	variables := map[string]string{}
	err := db.use(ctx, func(tx Tx) error {
		return unused(tx.Query(ctx, func(rows *sql.Rows) error {
			var name, value string
			err := rows.Scan(&name, &value)
			variables[name] = value
			return err
		}, "SHOW VARIABLES WHERE Variable_name IN ('version', 'wsrep_on', 'completion_type',"+
			" 'group_replication_group_name', 'group_replication_single_primary_mode')"))
	})
	completion := variables["completion_type"]
	db.version, db.galera = variables["version"], variables["wsrep_on"] == "ON"
	db.group = variables["group_replication_group_name"] != "" && variables["group_replication_single_primary_mode"] == "OFF"
	db.chains = completion == "CHAIN" || completion == "RELEASE"
	return err
}

// require reads one value with a query that every supported server answers.
func (db *DB) require(ctx context.Context, query string, dst any) error {
	return db.use(ctx, func(tx Tx) error {
		refusal, err := tx.try(ctx, query, dst)
		switch {
		case statementExists(refusal):
			return fmt.Errorf("%w; behind PgBouncer, pgx needs default_query_exec_mode=exec", refusal)
		case refusal != nil:
			return fmt.Errorf("%w (%w)", ErrUnsupported, refusal)
		}
		return err
	})
}

// useCatalog is use for queries of the catalog, which begin a transaction under MySQL's autocommit=0.
func (db *DB) useCatalog(ctx context.Context, f func(Tx) error) error {
	return db.use(ctx, func(tx Tx) error {
		if db.Dialect == MySQL {
			defer tx.rollback(ctx)
		}
		return f(tx)
	})
}

// try runs a query for one value, outside a transaction, and tells the server's
// refusal of that query from a failure of the connection.
func (tx Tx) try(ctx context.Context, query string, dst any) (refusal, err error) {
	for range 2 { // A timeout or an operator can fail any query once.
		err = tx.QueryRow(ctx, query).Scan(dst)
		if err == nil || conflict(err) || readOnly(err) || tx.conn.PingContext(ctx) != nil || ctx.Err() != nil {
			return nil, unused(err)
		}
	}
	return err, nil
}
