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
	"github.com/firnid/firn/sqltype"
)

// db is the application's own pool.
var db *sql.DB

func Example() {
	ctx := context.Background()

	ids, err := assigner.Open(ctx, db)
	if err != nil {
		log.Print(err)
		return
	}
	defer ids.Close()

	first, _ := ids.Next(ctx)
	second, _ := ids.Next(ctx)
	fmt.Println(first < second) // true
}

func ExampleWithDatacenter() {
	ctx := context.Background()

	layout := snowflake.Twitter()
	layout.DatacenterBits, layout.WorkerBits = 5, 5
	ids, err := assigner.Open(ctx, db, assigner.WithLayout(layout), assigner.WithDatacenter(2))
	if err != nil {
		log.Print(err)
		return
	}
	defer ids.Close()

	id, _ := ids.Next(ctx)
	fmt.Println(layout.Decode(id).Datacenter) // 2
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
	ctx := context.Background()
	ids, err := assigner.Open(ctx, db, assigner.WithWorkers(512, 512), assigner.WithLease(time.Minute))
	if err != nil {
		log.Print(err)
		return
	}
	defer ids.Close()

	roster, _ := assigner.Workers(ctx, db)
	for _, w := range roster.Workers {
		fmt.Println(w.Worker, w.State) // 512 held
	}
}

func ExampleReservePast() {
	ctx := context.Background()
	oldest, newest := time.Date(2019, time.May, 1, 0, 0, 0, 0, time.UTC), time.Now()
	orders := []struct {
		ID      sqltype.ID
		Created time.Time
	}{{Created: newest}, {Created: oldest}}

	past, err := assigner.ReservePast(ctx, db, oldest, newest)
	if err != nil {
		log.Panic(err)
	}
	for i, order := range orders {
		if orders[i].ID, err = past.At(order.Created); err != nil {
			log.Panic(err)
		}
	}
}
