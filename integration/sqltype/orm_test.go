package sqltype

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jmoiron/sqlx"
	"github.com/uptrace/bun"
	"github.com/uptrace/bun/dialect/pgdialect"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/firnid/firn/integration/generated/sqlcdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

func TestBunStoresIntegers(t *testing.T) {
	type row struct {
		ID     sqltype.ID `bun:",pk"`
		Short  sqltype.Base58ID
		Parent *sqltype.ID
		Coupon sqltype.NullID `bun:",type:bigint"`
		Typed  keys.ShopID
		Owner  keys.UserID `bun:",type:bigint"`
	}
	d, ctx := testdb.New(t, testdb.Postgres), t.Context()
	pool, err := sqlx.Open(d.Driver(), d.DSN)
	check(t, err)
	defer pool.Close()
	db := bun.NewDB(pool.DB, pgdialect.New())
	_, err = db.NewCreateTable().Model(new(row)).Exec(ctx)
	check(t, err)
	var types []string
	check(t, pool.Select(&types, "SELECT DISTINCT data_type FROM information_schema.columns WHERE table_name = 'rows'"))
	equal(t, types, []string{"bigint"})

	var want, got []row
	for _, r := range records() {
		want = append(want, row(r))
	}
	_, err = db.NewInsert().Model(&want).Exec(ctx)
	check(t, err)
	check(t, db.NewSelect().Model(&got).Where("id IN (?) AND short = ANY(?)", bun.List(extremes), pgdialect.Array(extremes)).Order("id").Scan(ctx))
	equal(t, got, want)

	for _, r := range want {
		one := row{ID: r.ID}
		check(t, db.NewSelect().Model(&one).WherePK().Where("short = ? AND typed = ? AND owner = ?", r.Short, r.Typed, r.Owner).Scan(ctx))
		equal(t, one, r)
	}
}

func TestSqlcQueriesTakeAndReturnIDs(t *testing.T) {
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, testdb.New(t, testdb.Postgres).DSN)
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, read(t, "testdata/sqlc/schema.sql"))
	check(t, err)

	queries := sqlcdb.New(conn)
	for _, want := range records() {
		check(t, queries.CreateRecord(ctx, sqlcdb.CreateRecordParams(want)))
		got, err := queries.GetRecord(ctx, want.ID)
		check(t, err)
		equal(t, record(got), want)
	}
}

func TestGORMScansAColumnOfNullIDs(t *testing.T) {
	db, err := gorm.Open(sqlite.Open(testdb.New(t, testdb.SQLite).DSN))
	check(t, err)
	pool, err := db.DB()
	check(t, err)
	defer pool.Close()
	var got []sqltype.NullID
	check(t, db.Raw("SELECT "+sampleText+" AS id UNION ALL SELECT NULL").Scan(&got).Error)
	equal(t, got, []sqltype.NullID{{ID: sample, Valid: true}, {}})
}
