package nacosstore_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/nacosstore"
)

func Example() {
	ctx := context.Background()

	store, err := nacosstore.New(ctx, "http://nacos.example:8848",
		nacosstore.WithLogin("firn", os.Getenv("NACOS_PASSWORD")))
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
