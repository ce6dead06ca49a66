// Package enttest lends the generated Ent client to tests.
package enttest

import (
	"database/sql"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"

	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/migrate"
	_ "github.com/firnid/firn/integration/generated/club/ent/runtime" // sets the schemas' defaults and policies
	"github.com/firnid/firn/integration/internal/testdb"
)

// Dialect is Ent's name for a kind of database.
func Dialect(kind testdb.Kind) string {
	switch kind {
	case testdb.SQLite:
		return dialect.SQLite
	case testdb.Postgres:
		return dialect.Postgres
	default:
		return dialect.MySQL
	}
}

// Client returns a client on db that has no hooks yet.
func Client(kind testdb.Kind, db *sql.DB) *ent.Client {
	return ent.NewClient(ent.Driver(entsql.OpenDB(Dialect(kind), db)))
}

// Migrate creates the client's tables. It is safe for concurrent use.
func Migrate(tb testing.TB, client *ent.Client, opts ...schema.MigrateOption) {
	tb.Helper()
	tables, err := schema.CopyTables(migrate.Tables) // Ent's migration writes to them.
	if err == nil {
		err = migrate.Create(tb.Context(), client.Schema, tables, opts...)
	}
	if err != nil {
		tb.Fatal(err)
	}
}
