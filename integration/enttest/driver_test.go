package enttest_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	entgo "entgo.io/ent"
	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/schema"
	"entgo.io/ent/dialect/sql/sqlgraph"
	"entgo.io/ent/schema/field"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/generated/club/ent/migrate"
	"github.com/firnid/firn/integration/internal/testdb"
)

// A rewriter is a driver that changes the text of statements, as tracing drivers do.
type rewriter struct {
	dialect.Driver
	rewrite func(string) string
}

func commenting(d dialect.Driver) dialect.Driver {
	return rewriter{d, func(query string) string { return "/* it's a trace? */ " + query + " /* ), ($1 */ -- end" }}
}

func (r rewriter) Exec(ctx context.Context, query string, args, v any) error {
	return r.Driver.Exec(ctx, r.rewrite(query), args, v)
}

func (r rewriter) Query(ctx context.Context, query string, args, v any) error {
	return r.Driver.Query(ctx, r.rewrite(query), args, v)
}

func (r rewriter) Tx(ctx context.Context) (dialect.Tx, error) {
	tx, err := r.Driver.Tx(ctx)
	return rewriterTx{tx, r.rewrite}, err
}

type rewriterTx struct {
	dialect.Tx
	rewrite func(string) string
}

func (r rewriterTx) Exec(ctx context.Context, query string, args, v any) error {
	return r.Tx.Exec(ctx, r.rewrite(query), args, v)
}

func (r rewriterTx) Query(ctx context.Context, query string, args, v any) error {
	return r.Tx.Query(ctx, r.rewrite(query), args, v)
}

// splitter has the form of a driver that sends reads to a replica.
type splitter struct {
	dialect.Driver
	replica dialect.Driver
}

var replaceAll = []entsql.ConflictOption{entsql.ConflictColumns("name"), entsql.ResolveWithNewValues()}

var driverCases = []testCase{
	{"a client that can upsert creates nothing without Firn's driver", func(t *testing.T, e env) {
		ctx := t.Context()
		for _, driver := range []dialect.Driver{e.entDriver(), commenting(e.entDriver()), splitter{e.entDriver(), e.driver}} {
			e := e.through(driver)
			refusesParents(t, e.Client, "ent.NewClient(ent.Driver(entid.OpenDB(name, db)))")
			mentions(t, e.account("a").SetID(7).Exec(ctx), "entid.Wrap")
			tx, err := e.Tx(ctx)
			is(t, err, nil)
			mentions(t, tx.Parent.Create().SetName("a").Exec(ctx), "entid.Wrap")
			is(t, tx.Rollback(), nil)
			is(t, e.Locker.Create().Exec(ctx), nil)
		}
	}},
	{"a bulk create does not read back Firn's keys, and still reads the database's", func(t *testing.T, e env) {
		ctx, returning := t.Context(), 0
		e = e.through(entid.Wrap(rewriter{e.entDriver(), func(query string) string {
			returning += strings.Count(query, "RETURNING")
			return query
		}}))
		rows := e.Account.CreateBulk(e.account("a"), e.account("b")).SaveX(ctx)
		e.Place.CreateBulk(e.place("a"), e.place("b")).ExecX(ctx)
		equal(t, "statements with RETURNING", returning, 0)
		equal(t, "name", e.Account.GetX(ctx, rows[1].ID).Name, "b")

		// This insert has the context of a create, and its key among the values.
		owner := e.member("a").SaveX(ctx)
		e.Account.Use(func(next entgo.Mutator) entgo.Mutator {
			return entgo.MutateFunc(func(ctx context.Context, m entgo.Mutation) (entgo.Value, error) {
				locker := sqlgraph.NewCreateSpec("lockers", sqlgraph.NewFieldSpec("id", field.TypeInt64))
				locker.SetField("member_locker", field.TypeInt64, int64(owner.ID.ID))
				is(t, sqlgraph.BatchCreate(ctx, e.driver, &sqlgraph.BatchCreateSpec{Nodes: []*sqlgraph.CreateSpec{locker}}), nil)
				equal[any](t, "auto-increment key", locker.ID.Value, owner.QueryLocker().OnlyIDX(ctx))
				return next.Mutate(ctx, m)
			})
		})
		e.account("c").SetID(int(owner.ID.ID)).ExecX(ctx)
	}},
	{"Firn's driver is found inside others", func(t *testing.T, e env) {
		for _, driver := range []dialect.Driver{splitter{Driver: e.driver}, &splitter{commenting(e.driver), e.driver}} {
			is(t, e.through(driver).parent("a").OnConflict(replaceAll...).Exec(t.Context()), nil)
		}
	}},
	{"an insert that the driver cannot read does not run", func(t *testing.T, e env) {
		ctx := t.Context()
		for _, change := range []*strings.Replacer{
			strings.NewReplacer("INSERT INTO", "REPLACE INTO"),
			strings.NewReplacer("INSERT INTO", "WITH unused AS (SELECT 1) INSERT INTO"),
			strings.NewReplacer(") VALUES (", ") SELECT * FROM (VALUES (", ") ON ", ")) AS v WHERE true ON "),
			strings.NewReplacer("?", "0 + ?", "$", "0 + $"),
		} {
			e := e.through(rewriter{e.driver, change.Replace})
			mentions(t, e.parent("1").OnConflict(replaceAll...).Exec(ctx), "not one that Ent built")
			mentions(t, e.account("1").OnConflict(replaceAll...).Exec(ctx), "not one that Ent built")
		}
		equal(t, "rows", e.Parent.Query().CountX(ctx)+e.Account.Query().CountX(ctx), 0)
	}},
	{"keys and edges are safe when a later hook drops the context", func(t *testing.T, e env) {
		ctx := t.Context()
		e.Use(func(next entgo.Mutator) entgo.Mutator {
			return entgo.MutateFunc(func(_ context.Context, m entgo.Mutation) (entgo.Value, error) { return next.Mutate(ctx, m) })
		})
		x := e.child("x").SaveX(ctx)
		rows := e.Account.CreateBulk(e.account("a"), e.account("b").AddChildren(x)).SaveX(ctx)
		equal(t, "child", rows[1].QueryChildren().OnlyIDX(ctx), x.ID)
		equal(t, "integer key", e.account("a").OnConflict(replaceAll...).IDX(ctx), rows[0].ID)

		p := e.parent("a").SaveX(ctx)
		e.parent("a").OnConflict(replaceAll...).ExecX(ctx)
		equal(t, "key", e.keyOf(ctx, "a"), p.ID)
		e.Parent.Use(entid.StoredKeys)
		mentions(t, e.Parent.CreateBulk(e.parent("b"), e.parent("a").SetID(p.ID)).OnConflict(replaceAll...).Exec(ctx), "replaced the context")
		equal(t, "parents", e.Parent.Query().CountX(ctx), 1)
		is(t, e.Locker.CreateBulk(e.Locker.Create().SetID(1), e.Locker.Create().SetID(2)).OnConflictColumns("id").Ignore().Exec(ctx), nil)

		// These two keys are not in a column named id.
		placeErr := e.place("a").OnConflict(replaceAll...).Exec(ctx)
		grantErr := e.Grant.CreateBulk(e.Grant.Create().SetAccount(rows[0]).SetMember(e.member("a").SaveX(ctx))).Exec(ctx)
		if e.database.Kind.IsMySQL() {
			mentions(t, placeErr, "which column is the key")
			mentions(t, grantErr, "replaced the context")
		} else {
			is(t, errors.Join(placeErr, grantErr), nil)
		}
	}},
	{"a later hook may set the key, and create rows of other schemas", func(t *testing.T, e env) {
		ctx := t.Context()
		stored, owner := e.account("a").SaveX(ctx), e.member("a").SaveX(ctx)
		e.Account.Use(func(next entgo.Mutator) entgo.Mutator {
			return entgo.MutateFunc(func(ctx context.Context, m entgo.Mutation) (entgo.Value, error) {
				m.(*ent.AccountMutation).SetID(7)
				e.parent("log").OnConflict(replaceAll...).ExecX(ctx)
				lockers := e.Locker.CreateBulk(e.Locker.Create().SetOwner(owner), e.Locker.Create()).SaveX(ctx)
				equal(t, "auto-increment key", lockers[0].ID, owner.QueryLocker().OnlyIDX(ctx))
				e.Locker.Delete().ExecX(ctx)
				return next.Mutate(ctx, m)
			})
		})
		equal(t, "existing row's key", e.account("a").OnConflict(replaceAll...).IDX(ctx), stored.ID)
		equal(t, "new row's key", e.account("b").OnConflict(replaceAll...).IDX(ctx), 7)
	}},
	{"the program's own inserts are left alone", func(t *testing.T, e env) {
		ctx := t.Context()
		insert := func(opts ...entsql.ConflictOption) int64 {
			builder := entsql.Dialect(e.driver.Dialect()).Insert("accounts").Columns("id", "name").Values(1, "a").Values(2, "b").Returning("id")
			if opts != nil {
				builder.OnConflict(opts...)
			}
			query, args := builder.Query()
			if e.database.Kind.IsMySQL() {
				var result sql.Result
				is(t, e.driver.Exec(ctx, query, args, &result), nil)
				count, _ := result.RowsAffected()
				return count
			}
			var (
				rows entsql.Rows
				keys []int
			)
			is(t, e.driver.Query(ctx, query, args, &rows), nil)
			defer rows.Close()
			is(t, entsql.ScanSlice(rows, &keys), nil)
			return int64(len(keys))
		}
		equal(t, "new rows", insert(), 2)
		equal(t, "new rows of an upsert", insert(entsql.DoNothing()), 0)
	}},
	{"concurrent bulk upserts each get their own results", func(t *testing.T, e env) {
		ctx := t.Context()
		stored := e.Account.CreateBulk(e.account("0"), e.account("1"), e.account("2"), e.account("3")).SaveX(ctx)
		concurrently(len(stored), func(i int) {
			bulk := e.Account.CreateBulk(e.account(fmt.Sprint(i)), e.account(fmt.Sprint(i, "new")))
			bulk.OnConflictColumns("name").Ignore()
			rows, err := bulk.Save(ctx)
			want := stored[i].ID
			if e.database.Kind.IsMySQL() {
				want = 0
			}
			switch {
			case err == nil:
				equal(t, "existing row's key", rows[0].ID, want)
			case !strings.Contains(err.Error(), "Deadlock"): // MySQL's gap locks can cause one.
				t.Error(err)
			}
		})
	}},
	{"raw SQL reaches the wrapped driver, if that has the methods", func(t *testing.T, e env) {
		ctx := t.Context()
		tx, err := e.driver.Tx(ctx)
		is(t, err, nil)
		defer tx.Rollback() //nolint:errcheck // Nothing is to be kept.
		_, err = tx.(entsql.ExecQuerier).ExecContext(ctx, "INSERT INTO tickets (id) VALUES (7)")
		is(t, err, nil)
		rows, err := tx.(entsql.ExecQuerier).QueryContext(ctx, "SELECT id FROM tickets")
		is(t, err, nil)
		defer rows.Close()
		id, err := entsql.ScanInt(rows)
		is(t, errors.Join(err, rows.Err()), nil)
		equal(t, "key", id, 7)

		limited := entid.Wrap(commenting(e.entDriver()))
		_, err = limited.(entsql.ExecQuerier).ExecContext(ctx, "SELECT 1")
		is(t, err, errors.ErrUnsupported)
		_, err = e.through(limited).BeginTx(ctx, &sql.TxOptions{})
		is(t, err, errors.ErrUnsupported)
	}},
}

func TestGlobalUniqueIDsOnSQLiteGetAdvice(t *testing.T) {
	client := enttest.Client(testdb.SQLite, testdb.New(t, testdb.SQLite).Open(t))
	tables, err := schema.CopyTables([]*schema.Table{migrate.ParentsTable, migrate.AccountsTable})
	is(t, err, nil)
	mentions(t, migrate.Create(t.Context(), client.Schema, tables, migrate.WithGlobalUniqueID(true)), "remove migrate.WithGlobalUniqueID")
	is(t, migrate.Create(t.Context(), client.Schema, tables), nil)
}
