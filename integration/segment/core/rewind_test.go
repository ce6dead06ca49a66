package core_test

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
	"github.com/firnid/firn/sqltype"
)

func TestCounterThatWentBackIsRepaired(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		for _, c := range []struct{ name, statement string }{
			{"rewound", "UPDATE firn_segments SET last_granted = 99 WHERE name LIKE 'rewound%'"},
			{"deleted", "DELETE FROM firn_segments"},
		} {
			t.Run(c.name, func(t *testing.T) {
				var log journal
				g := openSQL(t, db, c.name, segment.WithStep(100), log.option())
				idle := openSQL(t, db, c.name+" while idle", segment.WithStep(100))
				testdb.Exec(t, db, c.statement)
				wantConsecutive(t, fill(t, g, 101), 1_000_101, 1) // The first 100 may be another's by now.
				must(0, g.Close())(t)
				log.want(t, "repaired a counter")

				must(0, idle.Close())(t)
				wantConsecutive(t, fill(t, openSQL(t, db, c.name+" while idle"), 1), 1_000_101, 1)
			})
		}
	})
}

func TestDroppedTableIsReportedAndNotCreatedAgain(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		db := d.Open(t)
		g, idle := openSQL(t, db, "orders", segment.WithStep(100)), openSQL(t, db, "idle")
		testdb.Exec(t, db, "DROP TABLE firn_segments")
		wantErr(t, g.Fill(t.Context(), make([]sqltype.ID, 101)), segment.ErrRewound, "table is missing", "segment.Schema")
		wantErr(t, idle.Close(), segment.ErrRewound, "table is missing")

		testdb.Exec(t, db, must(segment.Schema(string(d.Kind)))(t)...)
		wantConsecutive(t, fill(t, g, 1), 1_000_101, 1)
	})
}

func TestDeletedCounterIsRefusedUntilItIsCreatedOnPurpose(t *testing.T) {
	t.Parallel()
	check := func(t *testing.T, store segment.Store, remove func()) {
		must(0, must(segment.OpenStore(t.Context(), store, "orders"))(t).Close())(t)
		remove()
		_, err := segment.OpenStore(t.Context(), store, "orders", segment.WithStart(1))
		wantErr(t, err, segment.ErrNotFound, "was deleted", "segments create")
		must(segment.Create(t.Context(), store, "orders", segment.WithStart(5000)))(t)
		g := must(segment.OpenStore(t.Context(), store, "orders"))(t)
		defer g.Close()
		wantConsecutive(t, fill(t, g, 1), 5000, 1)
	}
	testdb.EachServer(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		check(t, must(segment.NewSQLStore(db))(t), func() { testdb.Exec(t, db, "DELETE FROM firn_segments WHERE name = 'orders'") })
	})
	t.Run("redis", func(t *testing.T) {
		client := redis.NewClient(&redis.Options{Addr: testdb.StartRedis(t).Addr})
		defer client.Close()
		check(t, must(redisstore.New(client))(t), func() { must(client.HDel(t.Context(), "firn:segments", "last:orders", "shape:orders").Result())(t) })
	})
}

func TestLeafsAndTinyIDsRowsAreRepairedAndNoneIsAdded(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		testdb.Exec(t, db, leafTable, tinyIDTable, "INSERT INTO leaf_alloc (biz_tag, step) VALUES ('orders', 100)",
			"INSERT INTO tiny_id_info (id, biz_type, max_id, step) VALUES (1, 'orders', 0, 100)")
		for table, option := range map[string]segment.Option{"leaf_alloc": segment.WithLeafTable(), "tiny_id_info": segment.WithTinyIDTable()} {
			g := openSQL(t, db, "orders", option)
			var rows int
			if err := db.QueryRow("SELECT COUNT(*) FROM " + table).Scan(&rows); rows != 1 {
				t.Errorf("%s has %d rows (%v)", table, rows, err)
			}
			testdb.Exec(t, db, "UPDATE "+table+" SET max_id = 5")
			wantConsecutive(t, fill(t, g, 101), 1_000_101, 1)
			testdb.Exec(t, db, "DELETE FROM "+table)
			wantErr(t, g.Close(), segment.ErrRewound, "insert one")
		}
	})
}

func TestCounterThatWasPinnedAgainStopsTheGenerator(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		for _, change := range []string{"stride = 2", "format_version = 2"} {
			var log journal
			g := openSQL(t, db, change, segment.WithStep(100), log.option())
			testdb.Exec(t, db, "UPDATE firn_segments SET "+change)
			fill(t, g, 20)
			eventually(t, "it notices", func() bool { return !g.Status().Healthy })
			wantErr(t, errOf(g.Next(t.Context())), segment.ErrMismatch, change) // The other 80 may be another's by now.
			eventually(t, "it logs", func() bool { return len(log.lines()) > 0 })
			log.want(t, "no longer using")
		}
	})
}

func TestAccountThatCannotInsertCountsAndJumps(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			d, user := testdb.New(t, kind), "firn_"+strings.ToLower(rand.Text()[:12])
			admin := d.Open(t)
			create, drop := "CREATE USER %s IDENTIFIED BY 'pw'", []string{"DROP USER " + user}
			if kind == testdb.Postgres {
				create, drop = "CREATE USER %s PASSWORD 'pw'", []string{"DROP OWNED BY " + user, drop[0]}
			}
			testdb.Exec(t, admin, must(segment.Schema(string(kind)))(t)[0], "INSERT INTO firn_segments VALUES ('orders', 1000, 1, 0, 0, 1)",
				fmt.Sprintf(create, user), "GRANT SELECT, UPDATE ON firn_segments TO "+user)
			defer testdb.Exec(t, admin, drop...)

			var log journal
			g := openSQL(t, d.As(user, "pw").Open(t), "orders", segment.WithoutCache(), log.option())
			wantConsecutive(t, append(fill(t, g, 1), fill(t, g, 1)...), 1_001_002, 1)
			log.want(t, "cannot save the server, so each new process makes a counter jump")

			// The advice works. Another identity in the row stands for a new server.
			must(segment.Create(t.Context(), newSQLStore(t, d), "orders"))(t)
			testdb.Exec(t, admin, "UPDATE firn_segments SET last_granted = 1, stride = 0 WHERE name <> 'orders'")
			wantConsecutive(t, append(fill(t, g, 1), fill(t, g, 1)...), 2_001_004, 1)
		})
	}
}
