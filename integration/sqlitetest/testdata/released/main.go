// This program takes IDs from a SQLite file and prints them, until its input ends.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/segment"
)

func main() {
	go func() {
		io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	ctx, db := context.Background(), must(sql.Open("sqlite3", os.Args[1]))
	leased := must(assigner.Open(ctx, db, assigner.WithLease(time.Second)))
	counter := must(segment.Open(ctx, db, "orders", segment.WithoutCache()))
	for range time.Tick(10 * time.Millisecond) {
		fmt.Println(must(leased.Next(ctx)), must(counter.Next(ctx)))
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
