package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
)

// Table is a table's name, perhaps after a schema and a dot. Only the schema can have dots of its own.
type Table string

// The limit leaves room for a suffix within PostgreSQL's 63 bytes, past which
// it truncates a name without an error.
var tableName = regexp.MustCompile(`^([\w-]{1,63}\.)?[\w-]{1,48}$`)

// parseTable checks a user's "table" or "schema.table".
func parseTable(name string) (Table, error) {
	clean := strings.TrimSpace(name)
	if !tableName.MatchString(clean) {
		return "", fmt.Errorf(`table name %.80q is not "table" or "schema.table" in letters, digits, '_' and '-', with at most 48 for the table`, name)
	}
	return Table(clean), nil
}

func (t Table) split() (schema, name string) {
	dot := strings.LastIndexByte(string(t), '.')
	return string(t[:max(dot, 0)]), string(t[dot+1:])
}

// QuoteTable returns t as it is written in a statement.
func (d Dialect) QuoteTable(t Table) string {
	schema, name := t.split()
	if schema == "" {
		return d.Quote(name)
	}
	return d.Quote(schema) + "." + d.Quote(name)
}

// regclass is PostgreSQL's expression for the table t, or NULL if there is none.
func (d Dialect) regclass(t Table) string {
	return "to_regclass(E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(d.QuoteTable(t)) + "')"
}

// mysqlTables returns the FROM and WHERE clauses for the catalog's tables in t's database.
func mysqlTables(t Table) string {
	schema, _ := t.split()
	return " FROM information_schema.tables WHERE table_schema = " + literal(schema)
}

// Locate adds to t the schema in which it is, or would be created. A later SET search_path
// or USE on a pooled connection then does not move it.
func (db *DB) Locate(ctx context.Context, t Table) (Table, error) {
	schema, _ := t.split()
	if db.Dialect == SQLite && schema != "" && !strings.EqualFold(schema, "main") {
		db.file = "" // Only the pool's connections have attached that database.
	}
	if db.Dialect == SQLite || schema != "" {
		return t, nil
	}
	query := "SELECT DATABASE()"
	if db.Dialect == Postgres {
		query = "SELECT COALESCE((SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = " +
			db.regclass(t) + "), current_schema())"
	}
	var found sql.NullString
	if err := db.use(ctx, func(tx Tx) error { return unused(tx.QueryRow(ctx, query).Scan(&found)) }); err != nil {
		return "", fmt.Errorf("find table %s: %w", t, err)
	}
	if !found.Valid {
		return "", fmt.Errorf(`find table %s: the connection has no current database or schema; name the table as "schema.table"`, t)
	}
	return Table(found.String) + "." + t, nil
}

// probe returns an error unless t exists, can be read and has the columns.
func (db *DB) probe(ctx context.Context, t Table, columns string) error {
	err := db.Read(ctx, func(tx Tx) error {
		return tx.Query(ctx, func(*sql.Rows) error { return nil }, "SELECT "+columns+" FROM "+db.QuoteTable(t)+" WHERE 1 = 0")
	})
	if err != nil {
		return fmt.Errorf("read table %s: %w", t, err)
	}
	return nil
}

// Require returns an error unless t has the columns, and reports whether t was missing. It
// runs ddl for a table that need not exist yet. Only a second probe judges that: a user without
// DDL rights is refused even when the table exists, and on PostgreSQL the losers of a race fail.
func (db *DB) Require(ctx context.Context, t Table, columns, ddl string, mustExist bool) (wasMissing bool, err error) {
	before := db.probe(ctx, t, columns)
	if before == nil || mustExist {
		return false, before
	}
	// Not Write: CockroachDB refuses DDL after a query under READ COMMITTED. The first
	// write to the table makes it durable.
	created := db.plain(ctx, func(tx Tx) error { return tx.execAll(ctx, ddl) })
	if err = db.probe(ctx, t, columns); err != nil && created != nil {
		return false, fmt.Errorf("create table %s: %w", t, created)
	}
	return IsMissingTable(before), err
}

// InUse reports whether t's database has been in use for over a minute, unlike a test's
// new one. MySQL shows an older table. PostgreSQL shows an older session, or for other
// accounts the sum of the sessions' times. A server that refuses the queries counts as new.
func (db *DB) InUse(ctx context.Context, t Table) (inUse bool, err error) {
	queries := map[Dialect][]string{
		MySQL: {"SELECT COUNT(*) > 0" + mysqlTables(t) + " AND UNIX_TIMESTAMP(create_time) < UNIX_TIMESTAMP() - 60"},
		Postgres: {
			"SELECT COUNT(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND backend_start < now() - interval '1 minute'",
			"SELECT session_time > 60000 * numbackends FROM pg_stat_database WHERE datname = current_database()",
		},
	}[db.Dialect]
	for i := 0; i < len(queries) && err == nil && !inUse; i++ {
		err = db.useCatalog(ctx, func(tx Tx) error {
			_, err := tx.try(ctx, queries[i], &inUse)
			return err
		})
	}
	if err != nil {
		return false, fmt.Errorf("read the database's age: %w", err)
	}
	return inUse, nil
}
