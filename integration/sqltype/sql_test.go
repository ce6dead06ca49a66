package sqltype

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"
	_ "modernc.org/sqlite"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

const createRecords = "CREATE TABLE records (id BIGINT PRIMARY KEY, short BIGINT, parent BIGINT, coupon BIGINT, typed BIGINT, owner BIGINT)"

func TestDrivers(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		drivers := []string{d.Driver()}
		if other, ok := map[testdb.Kind]string{testdb.SQLite: "sqlite", testdb.Postgres: "postgres"}[d.Kind]; ok {
			drivers = append(drivers, other)
		}
		for _, driver := range drivers {
			db, err := sqlx.Open(driver, d.DSN)
			check(t, err)
			t.Run(driver+"/sqlx round-trips records", func(t *testing.T) { checkSqlx(t, db) })
			t.Run(driver+"/columns scan exactly or fail", func(t *testing.T) { checkColumns(t, db, d.Kind) })
			check(t, db.Close())
		}
	})
}

func checkSqlx(t *testing.T, db *sqlx.DB) {
	testdb.Exec(t, db.DB, "DROP TABLE IF EXISTS records", createRecords)
	_, err := db.NamedExec("INSERT INTO records (id, short, parent, coupon, typed, owner) VALUES (:id, :short, :parent, :coupon, :typed, :owner)", records())
	check(t, err)
	query, args, err := sqlx.In("SELECT * FROM records WHERE id IN (?) AND short = id ORDER BY id", extremes)
	check(t, err)
	var got []record
	check(t, db.Select(&got, db.Rebind(query), args...))
	equal(t, got, records())

	none := sqltype.ID(sample)
	check(t, db.Get(&none, "SELECT max(id) FROM records WHERE id = 5"))
	equal(t, none, 0)
}

func checkColumns(t *testing.T, db *sqlx.DB, kind testdb.Kind) {
	const refused = sqltype.Unset
	type column struct {
		sqlType, literal string
		want             sqltype.ID
	}
	columns := []column{
		{"INTEGER", "-1", -1},
		{"DECIMAL(20,0)", sampleText, sample},
		{"DECIMAL(20,0)", "1000000000000000000", 1e18},
		{"DECIMAL(22,2)", sampleText, sample},
		{"DECIMAL(22,2)", "1.5", refused},
		{"DECIMAL(20,0)", "9223372036854775808", refused},
		{"VARCHAR(20)", "'" + sampleText + "'", sample},
		{"DOUBLE PRECISION", "1234567890123", 1234567890123},
		{"DOUBLE PRECISION", "9007199254740993", refused},
	}
	if kind.IsMySQL() {
		columns = append(columns,
			column{"INT UNSIGNED", "4294967295", math.MaxUint32},
			column{"BIGINT UNSIGNED", "9223372036854775807", math.MaxInt64},
			column{"BIGINT UNSIGNED", "9223372036854775808", refused},
			column{"BIGINT ZEROFILL", "42", 42})
	}
	for i, c := range columns {
		table := fmt.Sprint("cell_", db.DriverName(), "_", i)
		testdb.Exec(t, db.DB, "CREATE TABLE "+table+" (v "+c.sqlType+")", "INSERT INTO "+table+" VALUES ("+c.literal+")")
		// An argument switches MySQL from its text protocol to its binary one.
		for query, args := range map[string][]any{"SELECT v FROM " + table: nil, "SELECT v FROM " + table + " WHERE 1 = ?": {1}} {
			got := refused
			err := db.Get(&got, db.Rebind(query), args...)
			if got != c.want || errors.Is(err, sqltype.ErrInvalid) != (c.want == refused) {
				t.Errorf("%s %s, %s: got %d, %v", c.sqlType, c.literal, query, got, err)
			}
		}
	}
}

func TestPostgresArraysAndCopy(t *testing.T) {
	d, ctx := testdb.New(t, testdb.Postgres), t.Context()
	conn, err := pgx.Connect(ctx, d.DSN)
	check(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, createRecords)
	check(t, err)

	want := records()
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"records"}, []string{"id", "short", "parent", "coupon", "typed", "owner"},
		pgx.CopyFromSlice(len(want), func(i int) ([]any, error) {
			return []any{want[i].ID, want[i].Short, want[i].Parent, want[i].Coupon, want[i].Typed, want[i].Owner}, nil
		}))
	check(t, err)
	if _, err := conn.Exec(ctx, "INSERT INTO records (id) VALUES ($1)", sqltype.Unset); err == nil {
		t.Error("pgx stored Unset")
	}

	var shorts []sqltype.Base58ID
	var coupons []sqltype.NullID
	for _, r := range want {
		shorts, coupons = append(shorts, r.Short), append(coupons, r.Coupon)
	}
	const matching = " FROM records WHERE id = ANY($1) AND short = ANY($2)"
	rows, _ := conn.Query(ctx, "SELECT *"+matching+" ORDER BY id", extremes, shorts)
	got, err := pgx.CollectRows(rows, pgx.RowToStructByName[record])
	check(t, err)
	equal(t, got, want)

	const arrays = "SELECT array_agg(id ORDER BY id), array_agg(short ORDER BY id), array_agg(coupon ORDER BY id)" + matching
	checkArrays := func(scan func(*[]sqltype.ID, *[]sqltype.Base58ID, *[]sqltype.NullID) error) {
		t.Helper()
		var gotIDs []sqltype.ID
		var gotShorts []sqltype.Base58ID
		var gotCoupons []sqltype.NullID
		check(t, scan(&gotIDs, &gotShorts, &gotCoupons))
		equal(t, []any{gotIDs, gotShorts, gotCoupons}, []any{extremes, shorts, coupons})
	}
	checkArrays(func(a *[]sqltype.ID, b *[]sqltype.Base58ID, c *[]sqltype.NullID) error {
		return conn.QueryRow(ctx, arrays, extremes, shorts).Scan(a, b, c)
	})
	db, err := sql.Open("postgres", d.DSN)
	check(t, err)
	defer db.Close()
	checkArrays(func(a *[]sqltype.ID, b *[]sqltype.Base58ID, c *[]sqltype.NullID) error {
		return db.QueryRow(arrays, pq.Array(extremes), pq.Array(shorts)).Scan(pq.Array(a), pq.Array(b), pq.Array(c))
	})

	// In these modes pgx does not ask the server for the types of arguments.
	conn.TypeMap().RegisterDefaultPgType([]sqltype.ID{}, "_int8")
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		var id sqltype.ID
		check(t, conn.QueryRow(ctx, "SELECT id FROM records WHERE id = ANY($1) AND short = $2 AND parent = $3",
			mode, extremes, sqltype.Base58ID(sample), sqltype.ID(sample)).Scan(&id))
		equal(t, id, sample)
	}
}
