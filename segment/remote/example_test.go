package remote_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/firnid/firn/segment/remote"
)

func Example() {
	// This stands in for "firn serve".
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":{"currentId":7000,"maxId":8000,"delta":1,"remainder":0},"code":200}`)
	}))
	defer server.Close()
	ctx, urls := context.Background(), []string{server.URL}

	ids, err := remote.Open(ctx, urls, "orders", remote.WithToken(os.Getenv("FIRN_TOKEN")))
	if err != nil {
		log.Panic(err)
	}
	defer ids.Close()

	fmt.Println(ids.Next(ctx))
	// Output: 7001 <nil>
}
