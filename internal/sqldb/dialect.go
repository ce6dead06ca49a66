package sqldb

import (
	"fmt"
	"strings"
)

// Dialect is a kind of SQL database. MySQL includes MariaDB.
type Dialect string

// The dialects that Firn speaks.
const (
	MySQL    Dialect = "mysql"
	Postgres Dialect = "postgres"
	SQLite   Dialect = "sqlite"
)

// ParseDialect takes a dialect's name, or the name that its usual drivers,
// GORM or Ent give it.
func ParseDialect(name string) (Dialect, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "mysql", "mariadb":
		return MySQL, nil
	case "postgres", "postgresql", "pgx":
		return Postgres, nil
	case "sqlite", "sqlite3":
		return SQLite, nil
	}
	return "", fmt.Errorf("dialect %.40q is not supported: it is not one of mysql, postgres and sqlite", name)
}

// Now is an expression for the server's clock in Unix milliseconds. It is right
// in any session time zone, across a daylight-saving fold, and in a transaction.
func (d Dialect) Now() string {
	switch d {
	case MySQL:
		return `TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)) DIV 1000`
	case Postgres:
		return `floor(extract(epoch from clock_timestamp()) * 1000)::bigint`
	default:
		return `CAST(ROUND((julianday('now') - 2440587.5) * 86400000) AS INTEGER)`
	}
}

// Quote makes any text one identifier.
func (d Dialect) Quote(identifier string) string {
	mark := `"`
	if d == MySQL {
		mark = "`"
	}
	return mark + strings.ReplaceAll(identifier, mark, mark+mark) + mark
}

// KeyType is the column type for text of up to n bytes that compares exactly.
// MySQL's collations would merge "a", "A" and "á".
func (d Dialect) KeyType(n int) string {
	if d == MySQL {
		return fmt.Sprintf("VARBINARY(%d)", n)
	}
	return fmt.Sprintf("VARCHAR(%d)", n)
}

// CreateTable returns the statement that creates t if it is missing.
func (d Dialect) CreateTable(t Table, definitions ...string) string {
	ddl := "CREATE TABLE IF NOT EXISTS " + d.QuoteTable(t) + " (\n  " + strings.Join(definitions, ",\n  ") + "\n)"
	if d == MySQL {
		ddl += " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"
	}
	return ddl
}

// OrNothing is the clause that makes an INSERT skip a row whose primary key, the columns, exists.
// Whether it skipped cannot be told from RowsAffected on MySQL. Unlike INSERT IGNORE, it hides no other error.
//
// Naming the columns makes it fail while pg_restore has yet to add the key, which a row of Firn's would break.
func (d Dialect) OrNothing(columns ...string) string {
	if d == MySQL {
		return " ON DUPLICATE KEY UPDATE " + columns[0] + " = " + columns[0]
	}
	return " ON CONFLICT (" + strings.Join(columns, ", ") + ") DO NOTHING"
}
