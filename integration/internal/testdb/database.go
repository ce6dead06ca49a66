package testdb

import (
	"database/sql"
	"net/url"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib" // registers "pgx"
	_ "github.com/mattn/go-sqlite3"    // registers "sqlite3"
)

// A Database is the way to one database. Its methods return changed copies.
type Database struct {
	Kind Kind
	DSN  string
}

// Driver is the name to give to sql.Open.
func (d Database) Driver() string {
	switch d.Kind {
	case SQLite:
		return "sqlite3"
	case Postgres:
		return "pgx"
	default:
		return "mysql"
	}
}

// Open returns a new pool that is closed after the test.
func (d Database) Open(tb testing.TB) *sql.DB {
	tb.Helper()
	db, err := sql.Open(d.Driver(), d.DSN)
	check(tb, err)
	tb.Cleanup(func() { db.Close() })
	return db
}

// With adds a parameter to the DSN.
func (d Database) With(key, value string) Database {
	separator := "?"
	if strings.Contains(d.DSN, "?") {
		separator = "&"
	}
	d.DSN += separator + key + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	return d
}

// Addr is the server's host and port.
func (d Database) Addr() (addr string) {
	d.edit(func(c *mysql.Config) { addr = c.Addr }, func(u *url.URL) { addr = u.Host })
	return addr
}

// Name is the database's name on its server.
func (d Database) Name() (name string) {
	d.edit(func(c *mysql.Config) { name = c.DBName }, func(u *url.URL) { name = u.Path[1:] })
	return name
}

// Via reaches the database through another address, such as a relay's.
func (d Database) Via(addr string) Database {
	return d.edit(func(c *mysql.Config) { c.Addr = addr }, func(u *url.URL) { u.Host = addr })
}

// As logs in as another user.
func (d Database) As(user, password string) Database {
	return d.edit(func(c *mysql.Config) { c.User, c.Passwd = user, password },
		func(u *url.URL) { u.User = url.UserPassword(user, password) })
}

func (d Database) named(name string) Database {
	return d.edit(func(c *mysql.Config) { c.DBName, c.ParseTime = name, true }, func(u *url.URL) { u.Path = "/" + name })
}

// edit changes a server's DSN. That DSN has already been used, so it parses.
func (d Database) edit(editMySQL func(*mysql.Config), editPostgres func(*url.URL)) Database {
	if d.Kind.IsMySQL() {
		c, _ := mysql.ParseDSN(d.DSN)
		editMySQL(c)
		d.DSN = c.FormatDSN()
	} else {
		u, _ := url.Parse(d.DSN)
		editPostgres(u)
		d.DSN = u.String()
	}
	return d
}

// Exec runs statements on a pool and fails the test at the first error.
func Exec(tb testing.TB, db *sql.DB, statements ...string) {
	tb.Helper()
	for _, statement := range statements {
		if _, err := db.ExecContext(tb.Context(), statement); err != nil {
			tb.Fatalf("%s: %v", statement, err)
		}
	}
}
