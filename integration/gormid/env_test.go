//go:build go1.24

// Package gormid tests the GORM plugin on real databases.
package gormid

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { testdb.Main(m) }

const (
	// firstID is too large for auto-increment to imitate, or for a float to tell from the next.
	firstID     sqltype.ID = 2139262887754630731
	firstNumber sqltype.ID = 1000
)

// A table holds cases that run on each database, with empty tables.
type table map[string]func(e *env)

func TestEveryWritePath(t *testing.T) {
	for _, kind := range testdb.Kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			database := testdb.New(t, kind)
			switch kind {
			case testdb.SQLite:
				database = database.With("_sync", "0")
			case testdb.MySQL: // It then counts skipped rows as affected. MariaDB has the default.
				database = database.With("clientFoundRows", "true")
			}
			pool := database.Open(t)
			setup := newEnv(t, database, pool)
			setup.must(gormid.Migrator(setup.db).AutoMigrate(models...))
			setup.ok(setup.db.Exec("CREATE UNIQUE INDEX hidden_code ON hiddens (code)"))
			setup.ok(setup.db.Exec("CREATE UNIQUE INDEX hidden_alias ON hiddens (alias)"))

			for _, cases := range []table{createCases, keyCases, associationCases, upsertCases, failureCases, setupCases, pluginCases, hookCases, mapCases, valueCases, migrateCases, auditCases, resultCases, lookupCases, catalogCases, tableCases, shardCases} {
				for _, name := range slices.Sorted(maps.Keys(cases)) {
					t.Run(name, func(t *testing.T) {
						e := newEnv(t, database, pool)
						t.Cleanup(e.empty)
						cases[name](e)
					})
				}
			}
		})
	}
}

// An env is a database with the plugin, and the checks that cases share.
type env struct {
	*testing.T
	testdb.Database
	pool *sql.DB
	db   *gorm.DB
	log  *recorder
	ids  sqltype.Source
}

func newEnv(t *testing.T, database testdb.Database, pool *sql.DB) *env {
	e := &env{T: t, Database: database, pool: pool, log: &recorder{Interface: logger.Discard}, ids: firntest.NewCounter(firstID)}
	e.db = e.open(pool, &gorm.Config{}, e.ids)
	return e
}

func (e *env) dialector(pool *sql.DB) gorm.Dialector { return gormdb.Dialector(e.Kind, pool) }

func (e *env) open(pool *sql.DB, config *gorm.Config, src sqltype.Source, opts ...gormid.Option) *gorm.DB {
	e.Helper()
	config.Logger = e.log
	db, err := gorm.Open(e.dialector(pool), config)
	e.must(err)
	e.must(db.Use(gormid.New(src, append(opts, gormid.WithSource("orders", firntest.NewCounter(firstNumber)))...)))
	e.must(db.SetupJoinTable(&User{}, "Teams", &Member{}))
	return db
}

// empty clears the tables that the case wrote to.
func (e *env) empty() {
	written := strings.NewReplacer("`", "", `"`, "").Replace(strings.Join(e.log.all(), "\n"))
	tables := []string{"post_tags", "shelf_hiddens"}
	for _, model := range slices.Backward(models) {
		stmt := gorm.Statement{DB: e.db}
		e.must(stmt.Parse(model))
		tables = append(tables, stmt.Table)
	}
	for _, name := range tables {
		if strings.Contains(written, "INTO "+name+" ") {
			if name == "users" {
				e.ok(e.db.Exec("UPDATE users SET manager_id = NULL"))
			}
			e.ok(e.db.Exec("DELETE FROM " + name))
		}
	}
}

// schema returns the name of the default schema.
func (e *env) schema() string {
	if e.Kind.IsMySQL() {
		return e.Name()
	}
	return map[testdb.Kind]string{testdb.SQLite: "main", testdb.Postgres: "public"}[e.Kind]
}

// table creates a table that lasts as long as the case.
func (e *env) table(name, columns string) {
	e.Helper()
	e.ok(e.db.Exec("CREATE TABLE " + name + " (" + columns + ")"))
	e.Cleanup(func() { e.ok(e.db.Exec("DROP TABLE " + name)) })
}

// migrate creates tables that last as long as the case.
func (e *env) migrate(db *gorm.DB, models ...any) {
	e.Helper()
	e.Cleanup(func() { e.must(db.Migrator().DropTable(models...)) })
	if db.Plugins["firn"] == nil {
		e.must(db.AutoMigrate(models...))
	} else {
		e.must(gormid.Migrator(db).AutoMigrate(models...))
	}
}

// withoutPlugin returns the database as it is before Firn.
func (e *env) withoutPlugin() *gorm.DB {
	e.Helper()
	db, err := gorm.Open(e.dialector(e.pool), &gorm.Config{Logger: e.log})
	e.must(err)
	return db
}

// withIntegerKeys returns the database with the plugin filling every integer key.
func (e *env) withIntegerKeys(opts ...gormid.Option) *gorm.DB {
	e.Helper()
	return e.open(e.pool, &gorm.Config{}, e.ids, append(opts, gormid.WithIntegerKeys(), gormid.WithLargeNumbers())...)
}

func (e *env) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *env) ok(result *gorm.DB) {
	e.Helper()
	e.must(result.Error)
}

// fails checks for an error that mentions each of words.
func (e *env) fails(result *gorm.DB, words ...string) {
	e.Helper()
	if result.Error == nil {
		e.Fatal("no error")
	}
	for _, word := range words {
		if !strings.Contains(result.Error.Error(), word) {
			e.Errorf("error %q does not mention %q", result.Error, word)
		}
	}
}

func (e *env) failsWith(result *gorm.DB, want error) {
	e.Helper()
	if !errors.Is(result.Error, want) {
		e.Fatalf("got error %v, want %v", result.Error, want)
	}
}

// column returns the integers that a query selects, past GORM's scopes.
func (e *env) column(query string, args ...any) (ids []sqltype.ID) {
	e.Helper()
	e.ok(e.db.Raw(query, args...).Scan(&ids))
	return ids
}

// selects checks that a query's rows are exactly want, in any order.
func (e *env) selects(want []sqltype.ID, query string, args ...any) {
	e.Helper()
	got := e.column(query, args...)
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		e.Errorf("%s %v: the table has %v, the structs %v", query, args, got, want)
	}
}

// stored checks that id is from the source, and is the key of the one row that matches.
func (e *env) stored(id sqltype.ID, table, where string, args ...any) {
	e.Helper()
	if id < firstID {
		e.Errorf("%s where %s %v: the key %d is not from the source", table, where, args, id)
	}
	e.selects([]sqltype.ID{id}, "SELECT id FROM "+table+" WHERE "+where, args...)
}

func (e *env) users(users ...User) {
	e.Helper()
	for _, u := range users {
		e.stored(u.ID, "users", "email = ?", u.Email)
	}
}

func (e *env) count(table string, want sqltype.ID) {
	e.Helper()
	e.selects([]sqltype.ID{want}, "SELECT count(*) FROM "+table)
}

// lookups counts the queries that the plugin adds to f.
func (e *env) lookups(f func()) (n int) {
	before := len(e.log.statements)
	f()
	for _, statement := range e.log.statements[before:] {
		if strings.HasPrefix(statement, "SELECT") {
			n++
		}
	}
	return n
}

func equal[T comparable](e *env, what string, got, want T) {
	e.Helper()
	if got != want {
		e.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func ptr[T any](v T) *T { return &v }

func list(ids ...sqltype.ID) []sqltype.ID { return ids }

// A recorder is a GORM logger that keeps statements and warnings.
type recorder struct {
	logger.Interface
	mu                   sync.Mutex
	statements, warnings []string
}

func (r *recorder) Trace(_ context.Context, _ time.Time, statement func() (string, int64), _ error) {
	text, _ := statement()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.statements = append(r.statements, text)
}

// ParamsFilter spares GORM the work of writing values into statements.
func (*recorder) ParamsFilter(_ context.Context, text string, _ ...any) (string, []any) {
	return text[:min(len(text), 2000)], nil
}

func (r *recorder) Warn(_ context.Context, format string, _ ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warnings = append(r.warnings, format)
}

func (r *recorder) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.statements)
}

// A gated source asks before each call whether it may go ahead.
type gated struct {
	sqltype.Source
	allow func(context.Context) error
}

func (g gated) Next(ctx context.Context) (sqltype.ID, error) {
	if err := g.allow(ctx); err != nil {
		return 0, err
	}
	return g.Source.Next(ctx)
}

func (g gated) Fill(ctx context.Context, dst []sqltype.ID) error {
	if err := g.allow(ctx); err != nil {
		return err
	}
	return g.Source.Fill(ctx, dst)
}
