// This program takes IDs from a SQLite file and prints them, until its input ends.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func main() {
	go func() {
		io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	layout, quiet := snowflake.Twitter(), slog.New(slog.DiscardHandler)
	layout.Tick, layout.SequenceBits = 100*time.Millisecond, 6
	ctx, db := context.Background(), must(sql.Open("sqlite3", os.Args[1]))
	leased := must(assigner.Open(ctx, db, assigner.WithLayout(layout), assigner.WithLease(2*time.Second), assigner.WithLogger(quiet)))
	counter := must(segment.Open(ctx, db, "orders", segment.WithStep(10), segment.WithLogger(quiet)))
	for range time.Tick(5 * time.Millisecond) {
		for _, source := range []sqltype.Source{leased, counter} {
			if id, err := source.Next(ctx); err == nil {
				fmt.Println(id)
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
