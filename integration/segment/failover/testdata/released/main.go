// This program is built against the released Firn. Given a driver, a DSN and a counter, it
// prints some of the counter's IDs. With no counter, it lists them all.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"
	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	ctx, driver, dsn := context.Background(), os.Args[1], os.Args[2]
	var store segment.Store
	if driver == "redis" {
		store = must(redisstore.New(redis.NewClient(&redis.Options{Addr: dsn})))
	} else {
		store = must(segment.NewSQLStore(must(sql.Open(driver, dsn))))
	}
	if len(os.Args) == 3 {
		for _, c := range must(store.List(ctx)) {
			fmt.Println(c.Name)
		}
		return
	}
	ids := must(segment.OpenStore(ctx, store, os.Args[3], segment.WithStep(20)))
	defer ids.Close()
	for range 500 {
		fmt.Println(must(ids.Next(ctx)))
	}
}
