package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Table is a table's name, perhaps after a schema and a dot. Only the schema can have dots of its own.
type Table string

// The limit leaves room for a suffix within PostgreSQL's 63 bytes, past which
// it truncates a name without an error.
var tableName = regexp.MustCompile(`^([\w-]{1,63}\.)?[\w-]{1,48}$`)

// Options is what a user can say about the table of leases or counters.
type Options struct {
	Table     Table   // empty for the default
	Dialect   Dialect // empty to ask the server
	MustExist bool
}

// SetTable checks and sets a user's "table" or "schema.table".
func (o *Options) SetTable(name string) error {
	if o.Table = Table(strings.TrimSpace(name)); !tableName.MatchString(string(o.Table)) {
		return fmt.Errorf(`table name %.80q is not "table" or "schema.table" in letters, digits, '_' and '-', with at most 48 for the table`, name)
	}
	return nil
}

// SetDialect checks and sets the dialect.
func (o *Options) SetDialect(name string) (err error) {
	o.Dialect, err = ParseDialect(name)
	return err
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
func regclass(t Table) string { return "to_regclass(" + PostgresLiteral(Postgres.QuoteTable(t)) + ")" }

// mysqlTables returns the FROM and WHERE clauses for the catalog's tables in t's database.
func mysqlTables(t Table) string {
	schema, _ := t.split()
	return " FROM information_schema.tables WHERE table_schema = " + literal(schema)
}

// mysqlCreated is the expression for when t was created, in Unix seconds.
func mysqlCreated(t Table) string {
	_, name := t.split()
	return "(SELECT MAX(UNIX_TIMESTAMP(create_time))" + mysqlTables(t) + " AND table_name = " + literal(name) + ")"
}

// Locate adds to t the schema in which it is, or would be created. A later SET search_path
// or USE on a pooled connection then does not move it.
func (db *DB) Locate(ctx context.Context, t Table) (Table, error) {
	schema, _ := t.split()
	if db.Dialect == SQLite && schema != "" && !strings.EqualFold(schema, "main") {
		db.probed.Store(true) // Only the pool's connections have attached that database.
	}
	if db.Dialect == SQLite || schema != "" {
		return t, nil
	}
	query := "SELECT DATABASE()"
	if db.Dialect == Postgres {
		query = "SELECT COALESCE((SELECT nspname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = " +
			regclass(t) + "), current_schema())"
	}
	var found sql.NullString
	if err := db.use(ctx, func(tx Tx) error { return unused(tx.QueryRow(ctx, query).Scan(&found)) }); err != nil {
		return "", fmt.Errorf("find table %s: %w", t, err)
	}
	if !found.Valid {
		return "", fmt.Errorf(`find table %s: the connection has no current database or schema; name the table as "schema.table"`, t)
	}
	if db.is("Vitess") && strings.ContainsAny(found.String, ":@") { // It names a shard or a kind of tablet, which no table's name can.
		return t, nil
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

// Require returns an error unless t has the columns. It runs ddl for a table that need
// not exist yet. Only a second probe judges that: a user without DDL rights is refused
// even when the table exists, and on PostgreSQL the losers of a race to create it fail.
func (db *DB) Require(ctx context.Context, t Table, columns, ddl string, mustExist bool) error {
	if err := db.probe(ctx, t, columns); err == nil || mustExist || errors.Is(err, ErrSharded) {
		return err
	}
	// Not Write: CockroachDB refuses DDL after a query under READ COMMITTED. The first
	// write to the table makes it durable.
	created := db.plain(ctx, func(tx Tx) error { return tx.execAll(ctx, ddl) })
	err := db.probe(ctx, t, columns)
	if err != nil && created != nil {
		return fmt.Errorf("create table %s: %w", t, created)
	}
	return err
}

// Recreated returns when t was created, or a later time, if t may have replaced a dropped
// table: its database had been in use for over a minute, unlike a test's new one.
// Otherwise, or if the server refuses to say, it returns the zero Time.
func (db *DB) Recreated(ctx context.Context, t Table) (at time.Time, err error) {
	var query string
	switch {
	case db.Dialect == MySQL && !db.is("Vitess"): // Another table is older.
		query = "SELECT (FLOOR(" + mysqlCreated(t) + ") + 1) * 1000" + mysqlTables(t) + " AND UNIX_TIMESTAMP(create_time) < " + mysqlCreated(t) + " - 60 LIMIT 1"
	case db.Dialect == Postgres:
		// It keeps no creation time, but shows that a table was never emptied. The database has an old
		// session, or the sum of its sessions' times says so for those of other accounts.
		query = "SELECT " + db.Now() + " FROM pg_class c, pg_stat_database d WHERE c.oid = " + regclass(t) +
			" AND relfilenode = c.oid AND pg_stat_get_tuples_deleted(c.oid) = 0 AND d.datname = current_database()" +
			" AND ((to_jsonb(d) ->> 'session_time')::float > 60000 * numbackends" + // new in version 14
			" OR EXISTS (SELECT FROM pg_stat_activity WHERE datid = d.datid AND backend_start < now() - interval '1 minute'))"
	default:
		return at, nil
	}
	var ms float64
	err = db.useCatalog(ctx, func(tx Tx) error {
		_, err := tx.try(ctx, "SELECT COALESCE(("+query+"), 0)", &ms)
		return err
	})
	if err != nil {
		return at, fmt.Errorf("read the age of table %s: %w", t, err)
	}
	if ms > 0 {
		at = time.UnixMilli(int64(ms))
	}
	return at, nil
}
