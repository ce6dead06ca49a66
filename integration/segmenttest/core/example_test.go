package core_test

import (
	"context"
	"fmt"
	"log"

	"github.com/firnid/firn/segment"
)

func Example() {
	ctx, sqlDB := context.Background(), openMemory()
	defer sqlDB.Close()

	ids, err := segment.Open(ctx, sqlDB, "orders", segment.WithStart(10_000))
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

func Example_create() {
	ctx, sqlDB := context.Background(), openMemory()
	defer sqlDB.Close()

	store, err := segment.NewSQLStore(sqlDB)
	if err != nil {
		log.Panic(err)
	}

	counter, err := segment.Create(ctx, store, "coupons", segment.WithRandomBits(32))
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(counter.Left())
	// Output: 2147483647
}

func Example_masters() {
	ctx, eastDB, westDB := context.Background(), openMemory(), openMemory()
	defer eastDB.Close()
	defer westDB.Close()

	east, err := segment.NewSQLStore(eastDB)
	if err != nil {
		log.Panic(err)
	}
	west, err := segment.NewSQLStore(westDB)
	if err != nil {
		log.Panic(err)
	}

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
