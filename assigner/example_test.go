package assigner_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
)

func exampleDB() *sql.DB {
	db, err := sql.Open("sqlite3", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	return db
}

func Example() {
	ctx, db := context.Background(), exampleDB()
	defer db.Close()

	ids, err := assigner.Open(ctx, db)
	if err != nil {
		log.Print(err)
		return
	}
	defer ids.Close()

	first, _ := ids.Next(ctx)
	second, _ := ids.Next(ctx)
	fmt.Println(first < second)
	// Output: true
}

func ExampleWithDatacenter() {
	ctx, db := context.Background(), exampleDB()
	defer db.Close()

	layout := snowflake.Twitter()
	layout.DatacenterBits, layout.WorkerBits = 5, 5
	ids, err := assigner.Open(ctx, db, assigner.WithLayout(layout), assigner.WithDatacenter(2))
	if err != nil {
		log.Print(err)
		return
	}
	defer ids.Close()

	id, _ := ids.Next(ctx)
	fmt.Println(layout.Decode(id).Datacenter)
	// Output: 2
}

func ExampleGenerator_Status() {
	ids, err := assigner.OpenFixed(7)
	if err != nil {
		log.Fatal(err)
	}
	defer ids.Close()

	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s := ids.Status(); !s.Healthy && s.Reserve == 0 {
			http.Error(w, "no IDs", http.StatusServiceUnavailable)
		}
	})

	reply := httptest.NewRecorder()
	mux.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/readyz", nil))
	fmt.Println(reply.Code)
	// Output: 200
}

func ExampleWorkers() {
	ctx, db := context.Background(), exampleDB()
	defer db.Close()
	ids, err := assigner.Open(ctx, db, assigner.WithWorkers(512, 512), assigner.WithLease(time.Minute))
	if err != nil {
		log.Print(err)
		return
	}
	defer ids.Close()

	roster, _ := assigner.Workers(ctx, db)
	for _, w := range roster.Workers {
		fmt.Println(w.Worker, w.State)
	}
	// Output: 512 held
}
