package rawsql

import (
	"database/sql"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

// issue commits some rows, and returns their lowest and highest IDs. Just after the install,
// those are ahead of the clock, as all IDs are on a new server whose clock is behind.
func issue(t *testing.T, db *sql.DB) (low, high int64) {
	t.Helper()
	must(t, db.QueryRowContext(t.Context(),
		"WITH added AS (INSERT INTO orders SELECT FROM generate_series(1, 5000) RETURNING id) SELECT min(id), max(id) FROM added").Scan(&low, &high))
	return low, high
}

func TestTheFunctionStartsAboveTheIDsThatAFailoverLost(t *testing.T) {
	t.Parallel()
	p := testdb.StartPair(t, testdb.Postgres, testdb.Async)
	d := p.New(t)
	db := installed(t, d, tiny())
	issue(t, db)
	p.CatchUp(t)
	p.Lag()
	_, lost := issue(t, db)
	p.Failover(t)

	db = d.Open(t)
	first, last := issue(t, db)
	if rows := scalar[int](t, db, "SELECT count(*) FROM orders"); first <= lost || rows != 10_000 {
		t.Errorf("the new server has %d rows and started at %d, and the old one had reached %d", rows, first, lost)
	}
	const window = 10 << 16
	if next, _ := issue(t, db); next <= last || next > last+2*window {
		t.Errorf("the same server went from %d to %d", last, next)
	}
}

func TestTheFunctionStartsAboveTheIDsThatARestoreLost(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	db := installed(t, d, tiny())
	restore := testdb.Dump(t, d)
	_, lost := issue(t, db)
	restore()
	if first, _ := issue(t, db); first <= lost {
		t.Errorf("it started at %d, and had reached %d", first, lost)
	}
}
