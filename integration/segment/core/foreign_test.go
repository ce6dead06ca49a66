package core_test

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

const (
	leafTable = `CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT NOT NULL DEFAULT 1,
		step INTEGER NOT NULL, description VARCHAR(256), update_time TIMESTAMP NULL)`
	tinyIDTable = `CREATE TABLE tiny_id_info (id BIGINT PRIMARY KEY, biz_type VARCHAR(63) UNIQUE, begin_id BIGINT,
		max_id BIGINT, step INTEGER, delta INTEGER DEFAULT 1, remainder INTEGER DEFAULT 0,
		create_time TIMESTAMP NULL, update_time TIMESTAMP NULL, version BIGINT DEFAULT 0)`
)

// leafRange takes a range by Leaf's rule: add the step, and issue [max_id - step, max_id).
func leafRange(t *testing.T, db *sql.DB) (ids []sqltype.ID) {
	tx := must(db.Begin())(t)
	must(tx.Exec("UPDATE leaf_alloc SET max_id = max_id + step WHERE biz_tag = 'orders'"))(t)
	var maxID, step sqltype.ID
	must(0, tx.QueryRow("SELECT max_id, step FROM leaf_alloc WHERE biz_tag = 'orders'").Scan(&maxID, &step))(t)
	must(0, tx.Commit())(t)
	for id := maxID - step; id < maxID; id++ {
		ids = append(ids, id)
	}
	return ids
}

// tinyIDRange takes a range by TinyID's rule: swap max_id and version, and issue
// the IDs in (max_id, max_id + step] that have the remainder.
func tinyIDRange(t *testing.T, db *sql.DB) (ids []sqltype.ID) {
	for ids == nil {
		var maxID, step, delta, remainder, version sqltype.ID
		must(0, db.QueryRow("SELECT max_id, step, delta, remainder, version FROM tiny_id_info WHERE biz_type = 'orders'").
			Scan(&maxID, &step, &delta, &remainder, &version))(t)
		swap := must(db.Exec(fmt.Sprintf("UPDATE tiny_id_info SET max_id = %d, version = version + 1 WHERE max_id = %d AND version = %d",
			maxID+step, maxID, version)))(t)
		for id := maxID + 1; must(swap.RowsAffected())(t) == 1 && id <= maxID+step; id++ {
			if id%delta == remainder {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func TestSharesATableWithTheJavaService(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		testdb.Exec(t, db, leafTable, tinyIDTable, "INSERT INTO leaf_alloc (biz_tag, step) VALUES ('orders', 7)",
			"INSERT INTO tiny_id_info (id, biz_type, max_id, step, delta, remainder) VALUES (1, 'orders', 1, 7, 3, 2)")
		for name, c := range map[string]struct {
			table         segment.Option
			java          func(*testing.T, *sql.DB) []sqltype.ID
			first, stride sqltype.ID
			step          int64
		}{
			"Leaf":   {segment.WithLeafTable(), leafRange, 1, 1, 7},
			"TinyID": {segment.WithTinyIDTable(), tinyIDRange, 2, 3, 2},
		} {
			t.Run(name, func(t *testing.T) {
				// Taking turns leaves neither a repeat nor a gap at either end of a range.
				g := openSQL(t, db, "orders", c.table, segment.WithoutCache())
				var ids []sqltype.ID
				for n := range 6 {
					ids = slices.Concat(ids, fill(t, g, n+1), c.java(t, db))
				}
				wantConsecutive(t, ids, c.first, c.stride)

				cached := openSQL(t, db, "orders", c.table)
				if reserve := cached.Status().Reserve; reserve != c.step {
					t.Errorf("the first range has %d IDs, want the row's %d", reserve, c.step)
				}
				firn := make(chan []sqltype.ID)
				go func() { firn <- takeMixed(t, cached, 5000) }()
				for range 20 {
					ids = append(ids, c.java(t, db)...)
				}
				wantIncreasing(t, slices.Sorted(slices.Values(append(ids, <-firn...))))

				wantErr(t, errOf(segment.Open(t.Context(), db, "absent", c.table)), segment.ErrNotFound)
				wantErr(t, errOf(segment.Open(t.Context(), db, "orders", c.table, segment.WithRandomBits(8))), segment.ErrMismatch)
				if listed := must(newSQLStore(t, d, c.table).List(t.Context()))(t); len(listed) != 1 || listed[0].Step != c.step {
					t.Errorf("listed %+v", listed)
				}
			})
		}

		t.Run("TinyID's version moves", func(t *testing.T) {
			testdb.Exec(t, db, "UPDATE tiny_id_info SET version = 0")
			openSQL(t, db, "orders", segment.WithTinyIDTable())
			var version int
			if err := db.QueryRow("SELECT version FROM tiny_id_info").Scan(&version); version != 1 {
				t.Errorf("version %d, %v", version, err)
			}
		})
		t.Run("odd rows", func(t *testing.T) {
			testdb.Exec(t, db, "UPDATE leaf_alloc SET max_id = 0", "UPDATE tiny_id_info SET delta = 0")
			if id := next(t, openSQL(t, db, "orders", segment.WithLeafTable())); id != 1 {
				t.Errorf("max_id 0 gave %d", id)
			}
			testdb.Exec(t, db, "UPDATE leaf_alloc SET max_id = 9223372036854775807")
			wantErr(t, errOf(segment.Open(t.Context(), db, "orders", segment.WithLeafTable())), segment.ErrExhausted)
			wantErr(t, errOf(segment.Open(t.Context(), db, "orders", segment.WithTinyIDTable())), nil, "damaged", "stride 0")
		})
	})
}
