package bench

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// BenchmarkInsertEntIntegers is BenchmarkInsert for entid.IntMixin.
func BenchmarkInsertEntIntegers(b *testing.B) {
	for _, kind := range testdb.Kinds {
		for _, w := range writes {
			if w.children > 0 {
				continue
			}
			b.Run(fmt.Sprintf("db=%s/%s", kind, w.name), func(b *testing.B) {
				ids, pool := leased(b, snowflake.Twitter()), testdb.New(b, kind).Open(b)
				hooked := enttest.Client(kind, pool)
				hooked.Use(entid.Hook(ids, entid.WithLargeNumbers()))
				enttest.Migrate(b, hooked)
				plain := ent.NewClient(ent.Driver(entsql.OpenDB(enttest.Dialect(kind), pool)))
				takeTurns(b, w, ids, [2]writer{accountWriter(b, plain), accountWriter(b, hooked)})
			})
		}
	}
}

func accountWriter(b *testing.B, client *ent.Client) writer {
	return func(w write, names []string, key func() sqltype.ID) error {
		set := func(c *ent.AccountCreate, i int) {
			if id := key(); id != 0 {
				c.SetID(int(id))
			}
			c.SetName(names[i])
		}
		if len(names) == 1 {
			create := client.Account.Create()
			set(create, 0)
			return create.Exec(b.Context())
		}
		bulk := client.Account.MapCreateBulk(names, set)
		if w.upsert {
			return bulk.OnConflictColumns("name").UpdateNewValues().Exec(b.Context())
		}
		return bulk.Exec(b.Context())
	}
}

// BenchmarkEntScale times Ent with and without Firn on a driver that stores nothing,
// to show what Firn costs for each row as a batch grows.
func BenchmarkEntScale(b *testing.B) {
	for _, name := range []string{dialect.MySQL, dialect.Postgres} {
		for _, call := range []string{"create", "upsert"} {
			for _, rows := range []int{1, 10, 1000, 10000} {
				for _, impl := range []string{"preset", "firn"} {
					b.Run(fmt.Sprintf("dialect=%s/%s/rows=%d/impl=%s", name, call, rows, impl), func(b *testing.B) {
						benchmarkEntScale(b, &echoDriver{name: name}, call, rows, impl == "preset")
					})
				}
			}
		}
	}
}

func benchmarkEntScale(b *testing.B, driver dialect.Driver, call string, rows int, preset bool) {
	client := ent.NewClient(ent.Driver(driver))
	if !preset {
		client.Use(entid.Hook(firntest.NewCounter(1 << 40)))
	}
	b.ReportAllocs()
	for b.Loop() {
		bulk := client.Account.MapCreateBulk(make([]struct{}, rows), func(c *ent.AccountCreate, i int) {
			if preset {
				c.SetID(1<<40 + i)
			}
			c.SetName("name").AddChildIDs(1).AddTeamIDs(1)
		})
		if call != "create" {
			bulk.OnConflictColumns("name").UpdateNewValues()
		}
		must(b, bulk.Exec(b.Context()))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}

// An echoDriver answers as if each row were new.
type echoDriver struct {
	name string
	sent []any // the arguments of the last statement that had any
}

func (d *echoDriver) Dialect() string                        { return d.name }
func (d *echoDriver) Close() error                           { return nil }
func (d *echoDriver) Tx(context.Context) (dialect.Tx, error) { return dialect.NopTx(d), nil }
func (d *echoDriver) LastInsertId() (int64, error)           { return 0, nil }
func (d *echoDriver) RowsAffected() (int64, error)           { return 1, nil }

func (d *echoDriver) Exec(_ context.Context, _ string, args, v any) error {
	d.sent = args.([]any)
	if result, ok := v.(*sql.Result); ok {
		*result = d
	}
	return nil
}

func (d *echoDriver) Query(_ context.Context, _ string, args, v any) error {
	if args := args.([]any); len(args) > 0 { // On MySQL, the query for an upsert's new keys has none.
		d.sent = args
	}
	v.(*entsql.Rows).ColumnScanner = &echoRows{args: d.sent}
	return nil
}

// echoRows returns each integer among a statement's arguments.
type echoRows struct {
	entsql.ColumnScanner
	args []any
	key  int64
}

func (r *echoRows) Next() bool {
	for len(r.args) > 0 {
		arg := reflect.ValueOf(r.args[0])
		if r.args = r.args[1:]; arg.CanInt() {
			r.key = arg.Int()
			return true
		}
	}
	return false
}

func (r *echoRows) Scan(dest ...any) error { *dest[0].(*int64) = r.key; return nil }
func (r *echoRows) Err() error             { return nil }
func (r *echoRows) Close() error           { return nil }
