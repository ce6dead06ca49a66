package rawsql

import (
	"fmt"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestReservedIDsAreUsedUpAndValidOnEveryDatabase(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE numbered (n INTEGER)")
		for i, layout := range []snowflake.Layout{snowflake.Twitter(), snowflake.JavaScriptSafe(), snowflake.Sonyflake()} {
			opts := []assigner.Option{assigner.WithLayout(layout), assigner.WithNamespace(fmt.Sprint(i)), assigner.WithWorkers(7, 7)}
			perTick, rows := 1<<layout.SequenceBits, int(layout.PerSecond())*15
			expression, err := assigner.Reserve(t.Context(), db, int64(rows), opts...)
			must(t, err)
			idOf := func(n int) sqltype.NullID {
				testdb.Exec(t, db, "DELETE FROM numbered", fmt.Sprintf("INSERT INTO numbered VALUES (%d)", n))
				return scalar[sqltype.NullID](t, db, "SELECT "+expression+" FROM numbered")
			}

			start := layout.Decode(idOf(1).ID).Time
			for _, n := range []int{1, 2, perTick, perTick + 1, rows / 3, rows} {
				want := snowflake.Parts{Time: start.Add(time.Duration((n-1)/perTick) * layout.Tick), Worker: 7, Sequence: (n - 1) % perTick}
				if got := layout.Decode(idOf(n).ID); got != want || time.Since(start).Abs() > time.Minute {
					t.Errorf("%v: row %d is %+v; want %+v", layout, n, got, want)
				}
			}
			for _, n := range []int{0, -1, rows + 1, 1<<31 - 1} {
				if id := idOf(n); id.Valid {
					t.Errorf("row %d has the ID %v", n, id)
				}
			}
			if d.Kind != testdb.Postgres && scalar[sqltype.NullID](t, db, "SELECT "+expression+" FROM (SELECT 1.5 AS n) AS fraction").Valid {
				t.Error("row 1.5 has an ID") // PostgreSQL refuses the statement.
			}

			roster, err := assigner.Workers(t.Context(), db, opts...)
			must(t, err)
			if w, last := roster.Workers[0], layout.Decode(idOf(rows).ID); w.State != assigner.Released || !w.Until.After(last.Time) {
				t.Errorf("the last ID is %+v, and its worker %+v", last, w)
			}
			for _, n := range []int{0, rows + 1} {
				_, err = assigner.Reserve(t.Context(), db, int64(n), opts...)
				wantError(t, err, fmt.Sprint("1 to ", rows))
			}
		}
	})
}
