package redisstore_test

import (
	"context"
	"fmt"
	"log"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
)

func Example() {
	ctx := context.Background()

	client := redis.NewClient(&redis.Options{Addr: "redis.example:6379"})
	defer client.Close()
	store, err := redisstore.New(client)
	if err != nil {
		log.Panic(err)
	}

	ids, err := assigner.OpenStore(ctx, store)
	if err != nil {
		log.Panic(err)
	}
	defer ids.Close()

	fmt.Println(ids.Next(ctx))
}
