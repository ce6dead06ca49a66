package assigner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

func TestBadInputIsAnErrorThatNamesTheValue(t *testing.T) {
	db := testdb.New(t, testdb.SQLite).Open(t)
	wide, future := snowflake.Twitter(), snowflake.Twitter()
	wide.SequenceBits, future.Epoch = 14, time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)
	for want, opt := range map[string]assigner.Option{
		"an Option is nil":            nil,
		"41/0/10/14":                  assigner.WithLayout(wide),
		"set Epoch":                   assigner.WithLayout(snowflake.Layout{}),
		"2999-01-01T00:00:00Z has no": assigner.WithLayout(future),
		"runs out at 2024-11-20":      assigner.WithLayout(snowflake.UIDGenerator(time.UnixMilli(1463673600000))),
		"5ms is shorter than six":     assigner.WithLease(5 * time.Millisecond),
		"lease 0s":                    assigner.WithLease(0),
		"lease 25h":                   assigner.WithLease(25 * time.Hour),
		`namespace " " is empty`:      assigner.WithNamespace(" "),
		"129 bytes":                   assigner.WithNamespace(strings.Repeat("n", 129)),
		`"\ufeffshop"`:                assigner.WithNamespace("\ufeffshop"),
		`"a\xff"`:                     assigner.WithNamespace("a\xff"),
		"datacenter 1 is outside":     assigner.WithDatacenter(1),
		"workers 5 to 4":              assigner.WithWorkers(5, 4),
		"worker 1024 is outside":      assigner.WithWorkers(0, 1024),
		"skew -1s":                    assigner.WithMaxSkew(-time.Second),
		"logger is nil":               assigner.WithLogger(nil),
		`"t; DROP TABLE t"`:           assigner.WithTable("t; DROP TABLE t"),
		`"oracle"`:                    assigner.WithDialect("oracle"),
	} {
		_, err := assigner.Open(t.Context(), db, opt)
		wantError(t, err, "assigner: ", want)
	}
	open(t, db) // None of those pinned its layout.

	_, err := assigner.Open(t.Context(), nil)
	wantError(t, err, "*sql.DB is nil")
	for _, store := range []assigner.Store{nil, (*struct{ assigner.DefaultLeaseStore })(nil)} {
		_, err = assigner.OpenStore(t.Context(), store)
		wantError(t, err, "Store is nil")
		_, err = assigner.StoreWorkers(t.Context(), store)
		wantError(t, err, "Store is nil")
	}
	_, err = assigner.OpenFixed(1024)
	wantError(t, err, "worker 1024 is outside")
	_, err = assigner.OpenFixed(1, assigner.WithTable("t"))
	wantError(t, err, "only to a SQL database")
}
