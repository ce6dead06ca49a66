package segment_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"time"

	"github.com/firnid/firn/segment"
)

// sqlDB is the application's own pool.
var sqlDB *sql.DB

// newStore stands in for segment.NewSQLStore or redisstore.New.
func newStore() segment.Store { return newFakeStore() }

func ExampleOpen() {
	ctx := context.Background()

	ids, err := segment.Open(ctx, sqlDB, "orders", segment.WithStart(10_000))
	if err != nil {
		log.Panic(err)
	}
	defer ids.Close()

	fmt.Println(ids.Next(ctx))
}

func ExampleOpenStore() {
	ctx, store := context.Background(), newStore()

	ids, err := segment.OpenStore(ctx, store, "orders", segment.WithStart(10_000))
	if err != nil {
		log.Panic(err)
	}
	defer ids.Close()

	fmt.Println(ids.Next(ctx))
	fmt.Println(ids.Next(ctx))
	// Output:
	// 10000 <nil>
	// 10001 <nil>
}

func ExampleCreate() {
	ctx, store := context.Background(), newStore()

	counter, err := segment.Create(ctx, store, "coupons", segment.WithRandomBits(32))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(counter.Left())
	// Output: 2147483647
}

func ExampleOpenMasters() {
	ctx, east, west := context.Background(), newStore(), newStore()

	masters := []segment.Master{{Store: east, Remainder: 0}, {Store: west, Remainder: 1}}
	ids, err := segment.OpenMasters(ctx, masters, 2, "orders")
	if err != nil {
		log.Panic(err)
	}
	defer ids.Close()

	fmt.Println(ids.Next(ctx))
	fmt.Println(ids.Next(ctx))
	// Output:
	// 2 <nil>
	// 4 <nil>
}

func ExampleOpenDaily() {
	ctx := context.Background()
	zone, err := time.LoadLocation("Asia/Shanghai")
	if err != nil {
		log.Panic(err)
	}

	serials, err := segment.OpenDaily(ctx, sqlDB, "invoices", zone, 6)
	if err != nil {
		log.Panic(err)
	}
	defer serials.Close()

	id, err := serials.Next(ctx)
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(segment.Prefix("INV-").Format(id)) // INV-20270102000001
}

func ExamplePrefix() {
	const invoice = segment.Prefix("INV-")
	fmt.Println(invoice.Format(20270102000042))
	fmt.Println(invoice.Parse(" inv-20270102000042\r\n"))
	// Output:
	// INV-20270102000042
	// 20270102000042 <nil>
}
