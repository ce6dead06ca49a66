package redisstore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
)

func Example() {
	ctx, client := context.Background(), redis.NewClient(&redis.Options{Addr: "localhost:6379"})
	defer client.Close()

	store, err := redisstore.New(client)
	if err != nil {
		log.Panic(err)
	}
	ids, err := segment.OpenStore(ctx, store, "orders")
	if err != nil {
		log.Panic(err)
	}
	defer ids.Close()

	fmt.Println(ids.Next(ctx))
}
