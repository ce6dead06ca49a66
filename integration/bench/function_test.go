package bench

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

// BenchmarkFunction times INSERTs into PostgreSQL whose key is a column's default.
func BenchmarkFunction(b *testing.B) {
	for _, c := range []struct{ clients, rows int }{{8, 1}, {1, 100_000}} {
		for _, key := range [][2]string{{"identity", "GENERATED ALWAYS AS IDENTITY"}, {"firn", "DEFAULT firn_next_id()"}} {
			b.Run(fmt.Sprintf("clients=%d/rows=%d/impl=%s", c.clients, c.rows, key[0]), func(b *testing.B) {
				db := testdb.New(b, testdb.Postgres).Open(b)
				db.SetMaxIdleConns(c.clients)
				if err := assigner.InstallFunction(b.Context(), db); err != nil {
					b.Fatal(err)
				}
				testdb.Exec(b, db, "CREATE TABLE orders (id bigint PRIMARY KEY "+key[1]+", item int)")
				var done atomic.Int64
				var clients sync.WaitGroup
				b.ResetTimer()
				for range c.clients {
					clients.Go(func() {
						for done.Add(1) <= int64(b.N) {
							if _, err := db.Exec("INSERT INTO orders (item) SELECT generate_series(1, $1::int)", c.rows); err != nil {
								b.Error(err)
								return
							}
						}
					})
				}
				clients.Wait()
			})
		}
	}
}
