package zkstore_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/zkstore"
)

func Example() {
	ctx := context.Background()

	conn, _, err := zk.Connect([]string{"zk.example:2181"}, 10*time.Second)
	if err != nil {
		log.Panic(err)
	}
	defer conn.Close()
	store, err := zkstore.New(ctx, conn, "/firn")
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
