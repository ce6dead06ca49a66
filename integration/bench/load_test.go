package bench

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

const linesPerOrder = 3

type order struct {
	Customer string
	Items    []string
}

type line struct {
	OrderID sqltype.ID
	Item    string
}

// loadByCopy knows every key beforehand, so nothing has to come back.
func loadByCopy(ctx context.Context, tx pgx.Tx, ids sqltype.Source, orders []order) error {
	orderIDs := make([]sqltype.ID, len(orders))
	if err := ids.Fill(ctx, orderIDs); err != nil {
		return err
	}
	var lines []line
	for i, o := range orders {
		for _, item := range o.Items {
			lines = append(lines, line{orderIDs[i], item})
		}
	}

	_, err := tx.CopyFrom(ctx, pgx.Identifier{"orders"}, []string{"id", "customer"},
		pgx.CopyFromSlice(len(orders), func(i int) ([]any, error) {
			return []any{orderIDs[i], orders[i].Customer}, nil
		}))
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"lines"}, []string{"id", "order_id", "item"},
		pgx.CopyFromSlice(len(lines), func(i int) ([]any, error) {
			id, err := ids.Next(ctx)
			return []any{id, lines[i].OrderID, lines[i].Item}, err
		}))
	return err
}

// loadByReturning inserts 1,000 orders at a time, and then their lines.
func loadByReturning(ctx context.Context, tx pgx.Tx, _ sqltype.Source, orders []order) error {
	const batch = 1000
	insertOrders := "INSERT INTO orders (customer) VALUES " + placeholders(batch, 1) + " RETURNING id"
	insertLines := "INSERT INTO lines (order_id, item) VALUES " + placeholders(batch*linesPerOrder, 2)
	for ; len(orders) > 0; orders = orders[batch:] {
		var args []any
		for _, o := range orders[:batch] {
			args = append(args, o.Customer)
		}
		rows, _ := tx.Query(ctx, insertOrders, args...)
		keys, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil {
			return err
		}
		args = args[:0]
		for i, o := range orders[:batch] {
			for _, item := range o.Items {
				args = append(args, keys[i], item)
			}
		}
		if _, err := tx.Exec(ctx, insertLines, args...); err != nil {
			return err
		}
	}
	return nil
}

// placeholders returns "($1,$2),($3,$4)" and so on.
func placeholders(rows, columns int) string {
	var b strings.Builder
	for i := range rows * columns {
		separator := ","
		if i%columns == 0 {
			separator = "),("
		}
		fmt.Fprintf(&b, "%s$%d", separator, i+1)
	}
	return b.String()[2:] + ")"
}

// One op loads 100,000 orders and their lines into empty PostgreSQL tables.
func BenchmarkLoad(b *testing.B) {
	orders := make([]order, 100_000)
	for i := range orders {
		orders[i] = order{fmt.Sprint("customer ", i), []string{"rope", "axe", "crampons"}[:linesPerOrder]}
	}
	for _, constraint := range [][2]string{{"none", ""}, {"enforced", "REFERENCES orders"}} {
		for _, impl := range []struct {
			name, key string
			load      func(context.Context, pgx.Tx, sqltype.Source, []order) error
		}{{"identity", "GENERATED ALWAYS AS IDENTITY", loadByReturning}, {"firn", "", loadByCopy}} {
			b.Run(fmt.Sprintf("fk=%s/impl=%s", constraint[0], impl.name), func(b *testing.B) {
				ctx, ids, d := b.Context(), leased(b, snowflake.Twitter()), testdb.New(b, testdb.Postgres)
				pool := d.Open(b)
				conn, err := pgx.Connect(ctx, d.DSN)
				must(b, err)
				defer conn.Close(ctx)
				for b.Loop() {
					b.StopTimer()
					testdb.Exec(b, pool, "DROP TABLE IF EXISTS lines, orders",
						"CREATE TABLE orders (id BIGINT "+impl.key+" PRIMARY KEY, customer TEXT)",
						"CREATE TABLE lines (id BIGINT "+impl.key+" PRIMARY KEY, order_id BIGINT "+constraint[1]+", item TEXT)")
					b.StartTimer()
					must(b, pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return impl.load(ctx, tx, ids, orders) }))
				}
				var lines int
				must(b, conn.QueryRow(ctx, "SELECT count(*) FROM lines JOIN orders ON orders.id = order_id").Scan(&lines))
				if lines != len(orders)*linesPerOrder {
					b.Fatalf("%d lines have their order", lines)
				}
			})
		}
	}
}
