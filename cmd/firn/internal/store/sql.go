package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "github.com/mattn/go-sqlite3"    // registers "sqlite3"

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
	mode := map[Access]string{Read: "mode=rw&_query_only=1", Write: "mode=rw", Create: "mode=rwc"}[access]
	dsn := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: mode}
	pool, err := sql.Open("sqlite3", dsn.String())
	if err != nil {
		return nil, err
	}
	return connectSQL(ctx, pool, sqldb.SQLite)
}

func connectMySQL(ctx context.Context, u url.URL, _ Access) (*Store, error) {
	// The driver reads only the parameters: its DSN cannot spell every account.
	cfg, err := mysql.ParseDSN("/?" + u.Query().Encode())
	if err != nil {
		return nil, err
	}
	// It would otherwise check a certificate against its default address.
	cfg.TLS = nil
	cfg.Addr, cfg.DBName, cfg.Logger = u.Host, strings.Trim(u.Path, "/"), &mysql.NopLogger{}
	cfg.User = u.User.Username()
	cfg.Passwd, _ = u.User.Password()
	if cfg.DBName == "" {
		return nil, errors.New("the URL names no database")
	}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	return connectSQL(ctx, sql.OpenDB(connector), sqldb.MySQL)
}

func connectPostgres(ctx context.Context, u url.URL, _ Access) (*Store, error) {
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
