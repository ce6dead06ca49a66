package store

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "modernc.org/sqlite"             // registers "sqlite", and needs no C compiler

	"github.com/firnid/firn/internal/sqldb"
)

func connectSQLite(ctx context.Context, u url.URL, access Access) (*Store, error) {
	path, err := filepath.Abs(u.Path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil && access != Create {
		return nil, err
	}
	// mode=ro would leave a WAL database's two side files behind.
	mode := map[Access]string{Read: "mode=rw&_pragma=query_only(1)", Write: "mode=rw", Create: "mode=rwc"}[access]
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // A Windows path starts with its drive.
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: path, RawQuery: mode + "&_pragma=busy_timeout(5000)"}
	pool, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	return connectSQL(ctx, pool, sqldb.SQLite)
}

func connectPostgres(ctx context.Context, u url.URL, _ Access) (*Store, error) {
	// pgx's default, named prepared statements, fails behind PgBouncer in transaction mode.
	if !u.Query().Has("default_query_exec_mode") {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&default_query_exec_mode=exec", "&")
	}
	pool, err := sql.Open("pgx", u.String())
	if err != nil {
		return nil, err
	}
	return connectSQL(ctx, pool, sqldb.Postgres)
}

func connectSQL(ctx context.Context, pool *sql.DB, dialect sqldb.Dialect) (*Store, error) {
	if err := pool.PingContext(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect: %w", err)
	}
	return &Store{DB: pool, Dialect: dialect, close: func() { pool.Close() }}, nil
}

// HasOtherTables reports whether a SQL database has a table that is not named like Firn's.
func (s *Store) HasOtherTables(ctx context.Context) (found bool, err error) {
	tables := map[sqldb.Dialect]string{
		sqldb.MySQL:    "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = DATABASE()",
		sqldb.Postgres: "SELECT tablename AS name FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')",
		sqldb.SQLite:   "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'",
	}[s.Dialect]
	err = s.DB.QueryRowContext(ctx, "SELECT COUNT(*) > 0 FROM ("+tables+") t WHERE SUBSTR(name, 1, 5) <> 'firn_'").Scan(&found)
	if err != nil {
		return false, fmt.Errorf("list the tables: %w", err)
	}
	return found, nil
}
