package e2e

import (
	"fmt"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

func TestServeAnswersLeafsClients(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, _ shell) {
		// As with Leaf, the leases are in another store than the counters.
		sh, db := onSQLite(t).with("FIRN_SEGMENT_STORE="+storeURL(d)), d.Open(t)
		sh.fails("missing or empty", "serve", "--listen", "127.0.0.1:0", "--segment-format", "leaf")
		testdb.Exec(t, db,
			"CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT NOT NULL, step INT NOT NULL, description VARCHAR(256), update_time TIMESTAMP NULL)",
			"INSERT INTO leaf_alloc (biz_tag, max_id, step) VALUES ('orders', 2001, 1000)")
		s := sh.serve("--segment-format", "leaf", "--workers", "37")

		equal(t, s.get("/api/segment/get/orders"), response{200, "2001"})
		equal(t, s.send("POST", "/api/segment/get/orders", ""), response{200, "2002"})
		for _, key := range []string{"missing", "ORDERS", "%20", "%00", "orders'--"} {
			r := s.get("/api/segment/get/" + key)
			equal(t, r.status, 500)
			contains(t, r.body, "no such counter")
		}
		equal(t, count(t, db, "SELECT count(*) FROM leaf_alloc WHERE max_id > 3000"), count(t, db, "SELECT count(*) FROM leaf_alloc"))
		contains(t, sh.ok("segments", "--segment-format", "leaf"), "orders")

		contains(t, s.get("/decodeSnowflakeId?snowflakeId="+s.get("/api/snowflake/get/anything").body).body, `"workerId":"37"`)
		equal(t, s.get(fmt.Sprint("/decodeSnowflakeId?snowflakeId=", known)),
			response{200, `{"workerId":"37","sequenceId":"5","timestamp":"1772357400250(2026-03-01 09:30:00.250)"}`})
		contains(t, s.get("/decodeSnowflakeId?snowflakeId=x").body, `{"errorMsg":"`)
	})
}

func TestServeAnswersTinyIDsClients(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db,
			"CREATE TABLE tiny_id_info (biz_type VARCHAR(63) PRIMARY KEY, max_id BIGINT, step INT, delta INT, remainder INT, update_time TIMESTAMP NULL, version BIGINT)",
			"INSERT INTO tiny_id_info VALUES ('all', 1, 1000, 1, 0, NULL, 1), ('odd', 1, 1000, 2, 1, NULL, 1)")
		sh.fails("tiny_id_token", "serve", "--listen", "127.0.0.1:0", "--segment-format", "tinyid")
		testdb.Exec(t, db, "CREATE TABLE tiny_id_token (token VARCHAR(255), biz_type VARCHAR(63))",
			"INSERT INTO tiny_id_token VALUES ('abc', 'all'), ('abc', 'odd'), ('abc', 'gone'), ('', 'all'), ('blank', '')")
		s := sh.serve("--segment-format", "tinyid", "--token-refresh", "100ms")
		call := func(path string) response { return s.send("POST", "/tinyid/id/"+path, "") }

		equal(t, call("nextId?bizType=all&token=abc"), response{200, `{"data":[2],"code":200,"message":""}`})
		equal(t, call("nextIdSimple?bizType=all&token=abc&batchSize=3"), response{200, "3,4,5"})
		equal(t, s.send("POST", "/tinyid/id/nextIdSimple", "bizType=odd&token=abc&batchSize=3"), response{200, "3,5,7"})

		// A range ends at the row's new max_id, and starts one step before it.
		maxID := func(name string) int64 {
			return count(t, db, "SELECT max_id FROM tiny_id_info WHERE biz_type = '"+name+"'")
		}
		r, end := call("nextSegmentIdSimple?bizType=all&token=abc"), maxID("all")
		equal(t, r, response{200, fmt.Sprintf("%d,%d,%d,1,0", end-1000, end-800, end)})
		r, end = call("nextSegmentId?bizType=odd&token=abc"), maxID("odd")
		equal(t, r, response{200, fmt.Sprintf(
			`{"data":{"currentId":%d,"loadingId":%d,"maxId":%d,"delta":2,"remainder":1},"code":200,"message":""}`, end-1000, end-800, end)})

		for query, code := range map[string]int{
			"bizType=all": 5, "bizType=all&token=ABC": 5, "bizType=other&token=abc": 5, "bizType=all&token=blank": 5,
			"bizType=gone&token=abc": 6, "token=abc": 6,
		} {
			for _, path := range []string{"nextId", "nextSegmentId"} {
				contains(t, call(path+"?"+query).body, fmt.Sprintf(`{"data":null,"code":%d,`, code))
				if r := call(path + "Simple?" + query); r.status == 200 || r.body != "" {
					t.Errorf("%sSimple?%s: %v", path, query, r)
				}
			}
		}
		contains(t, call("nextId?bizType=all&token=abc&batchSize=100001").body, `"code":6,"message":"batchSize must be`)

		testdb.Exec(t, db, "UPDATE tiny_id_token SET token = 'new' WHERE token = 'abc'")
		eventually(t, "the new token works", func() bool { return call("nextIdSimple?bizType=all&token=new").status == 200 })
		equal(t, call("nextIdSimple?bizType=all&token=abc").status, 401)
	})
}

func TestServeGivesTinyIDsClientsRangesOfItsOwnCounters(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	sh.ok("segments", "create", "orders")
	sh.ok("segments", "create", "secret", "--random-bits", "8")
	s := sh.serve("--step", "50")
	ids := s.ids("/v1/ids?segment=orders&count=10")
	for range 3 {
		r := parseIDs(t, s.get("/tinyid/id/nextSegmentIdSimple?bizType=orders").body)
		for id := r[0] + 1; id <= r[2]; id++ {
			ids = append(ids, id)
		}
		ids = append(ids, s.ids("/v1/ids?segment=orders&count=100")...)
	}
	distinct(t, ids, 10+3*(50+100))
	contains(t, s.get("/tinyid/id/nextSegmentId?bizType=secret").body, "random bits")
}
