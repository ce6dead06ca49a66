package sqldb

// A declarative migration tool, such as Atlas, drops the tables that its schema lacks.
// PostgreSQL can refuse that. MySQL cannot, but shows when it may have happened.

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// preventDrop makes a DROP TABLE without CASCADE fail on PostgreSQL, by a function that
// takes the table's row type. A server that refuses the function still has a usable table.
func (db *DB) preventDrop(ctx context.Context, t Table) {
	if db.Dialect != Postgres {
		return
	}
	function := Table("firn_prevent_drop")
	if schema, _, ok := strings.Cut(string(t), "."); ok {
		function = Table(schema) + "." + function
	}
	_ = db.plain(ctx, func(tx Tx) error {
		return tx.execAll(ctx, "CREATE OR REPLACE FUNCTION "+db.QuoteTable(function)+"("+db.QuoteTable(t)+") RETURNS void LANGUAGE sql AS ''")
	})
}

// Recreated returns when MySQL created t, or a little later, if t may have just replaced
// a dropped table: it is under an hour old, and another table is over a minute older.
// Otherwise, as in a new database or a test's, it returns the zero Time.
func (db *DB) Recreated(ctx context.Context, t Table) (at time.Time, err error) {
	if db.Dialect != MySQL || db.is("Vitess") {
		return at, nil
	}
	schema, table := mysqlCatalogRows(t)
	err = db.use(ctx, func(tx Tx) error {
		defer tx.rollback(ctx) // Under autocommit=0, reading the catalog begins a transaction.
		// As with Identity, a server may refuse these queries.
		var created, older int64
		_, err := tx.try(ctx, "SELECT COALESCE(MAX(FLOOR(UNIX_TIMESTAMP(create_time))), 0)"+table+
			" AND UNIX_TIMESTAMP(create_time) > UNIX_TIMESTAMP() - 3600", &created)
		if err == nil && created > 0 {
			_, err = tx.try(ctx, fmt.Sprint("SELECT COUNT(*)", schema, " AND UNIX_TIMESTAMP(create_time) < ", created-60), &older)
		}
		if older > 0 {
			at = time.Unix(created+1, 0)
		}
		return err
	})
	if err != nil {
		return at, fmt.Errorf("read the age of table %s: %w", t, err)
	}
	return at, nil
}
