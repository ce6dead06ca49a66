package sqldb

import (
	"context"
	"fmt"
	"strings"
)

// Identity returns an SQL expression for the server's identity: up to 64 bytes of
// ASCII that change when a replica is promoted or t is restored from a dump, and
// not when the server restarts or another node of its cluster answers. Select it in
// the transaction that writes. It is empty on SQLite and on a PostgreSQL standby.
//
// Where an account may not read the best one, Identity falls back to one that changes
// more often, so a change must be harmless.
func (db *DB) Identity(ctx context.Context, t Table) (expr string, err error) {
	candidates := db.identities(t)
	if len(candidates) == 0 {
		return "''", nil
	}
	err = db.use(ctx, func(tx Tx) (err error) {
		var refusal error
		for _, expr = range candidates {
			if refusal, err = tx.try(ctx, "SELECT "+expr, new(string)); refusal == nil {
				break
			}
		}
		if db.Dialect == MySQL { // Under autocommit=0, reading the catalog began a transaction.
			tx.rollback(ctx)
		}
		if err == nil && refusal != nil {
			return fmt.Errorf("the account may not, and a failover would go unnoticed: %w", refusal)
		}
		return err
	})
	if err != nil {
		return "", fmt.Errorf("read the server's identity: %w", err)
	}
	return expr, nil
}

// identities lists the expressions to try, best first.
func (db *DB) identities(t Table) []string {
	switch db.Dialect {
	case MySQL:
		return db.mysqlIdentities(t)
	case Postgres:
		return db.postgresIdentities(t)
	default:
		return nil
	}
}

func (db *DB) postgresIdentities(t Table) []string {
	table := "to_regclass('" + db.QuoteTable(t) + "')::oid"
	if db.is("CockroachDB") || db.is("-YB-") { // The nodes share one log.
		return []string{"concat('table.', " + table + ")"}
	}
	const (
		timeline = "left(pg_walfile_name(pg_current_wal_lsn()), 8)" // pg_control_checkpoint's lags
		started  = "(extract(epoch from pg_postmaster_start_time()) * 1000)::bigint"
		// A dump that is loaded into a new cluster can get the same OIDs.
		cluster  = "(SELECT system_identifier FROM pg_control_system())"
		database = "(SELECT oid FROM pg_database WHERE datname = current_database())"
	)
	of := func(server string) string {
		return "CASE WHEN pg_is_in_recovery() THEN '' ELSE concat_ws('.', " + server + ", " + database + ", " + table + ") END"
	}
	return []string{of(timeline + ", " + cluster), of(timeline), of(started)}
}

func (db *DB) mysqlIdentities(t Table) []string {
	server, catalog := "@@global.server_uuid", "performance_schema"
	if db.is("MariaDB") {
		server, catalog = "@@global.server_id", "information_schema"
	}
	_, table := mysqlCatalogRows(t)
	alone := "CONCAT(" + server + ")"
	withTable := "CONCAT_WS('.', " + server + ", (SELECT MAX(UNIX_TIMESTAMP(create_time))" + table + "))"
	switch {
	case db.galera: // Each node has its own creation time. The cluster's replica has no UUID.
		cluster := "(SELECT variable_value FROM " + catalog + ".global_status WHERE variable_name = 'wsrep_cluster_state_uuid')"
		return []string{"COALESCE(NULLIF(" + cluster + ", ''), " + alone + ")", alone}
	case db.is("Vitess"): // It routes a query of the catalog apart from one of a table.
		return []string{alone}
	default:
		return []string{withTable, alone, "CONCAT(@@global.server_id)"}
	}
}

// mysqlCatalogRows returns the FROM and WHERE clauses that select, in the catalog, every
// table of t's database and t alone.
func mysqlCatalogRows(t Table) (all, one string) {
	schema, table := "DATABASE()", string(t)
	if before, after, ok := strings.Cut(table, "."); ok {
		schema, table = literal(before), after
	}
	all = " FROM information_schema.tables WHERE table_schema = " + schema
	return all, all + " AND table_name = " + literal(table)
}
