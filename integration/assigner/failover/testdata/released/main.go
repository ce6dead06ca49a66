// This program is built against the last release. It prints IDs until its input ends,
// and then the number of workers that the store lists.
//
//	released DRIVER DSN NAMESPACE WORKERS LEASE
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/snowflake"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	layout := snowflake.Twitter()
	layout.Tick, layout.SequenceBits = 50*time.Millisecond, 8
	opts := []assigner.Option{
		assigner.WithLayout(layout), assigner.WithNamespace(os.Args[3]),
		assigner.WithWorkers(0, must(strconv.Atoi(os.Args[4]))-1), assigner.WithLease(must(time.ParseDuration(os.Args[5]))),
	}
	var (
		ids  *assigner.Generator
		list func() (assigner.Roster, error)
	)
	if driver, dsn := os.Args[1], os.Args[2]; driver == "redis" {
		store := must(redisstore.New(redis.NewClient(&redis.Options{Addr: dsn})))
		ids = must(assigner.OpenStore(ctx, store, opts...))
		list = func() (assigner.Roster, error) { return assigner.StoreWorkers(ctx, store, opts...) }
	} else {
		db := must(sql.Open(driver, dsn))
		ids = must(assigner.Open(ctx, db, opts...))
		list = func() (assigner.Roster, error) { return assigner.Workers(ctx, db, opts...) }
	}

	running, stop := context.WithCancel(ctx)
	go func() {
		io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	for ; running.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for range 40 {
			fmt.Println(must(ids.Next(ctx)))
		}
	}
	ids.Close()
	fmt.Println("workers", len(must(list()).Workers))
}
