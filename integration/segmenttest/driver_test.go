package segmenttest

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	_ "github.com/lib/pq"
	"go.uber.org/goleak"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func TestOtherDriversCountAndLeaveNoGoroutine(t *testing.T) {
	for driver, kind := range map[string]testdb.Kind{"postgres": testdb.Postgres, "sqlite": testdb.SQLite} {
		t.Run(driver, func(t *testing.T) {
			pool, err := sql.Open(driver, testdb.New(t, kind).DSN)
			check(t, err)
			defer pool.Close()
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())

			if _, err := segment.Open(t.Context(), pool, "orders", segment.WithExistingCounter()); !errors.Is(err, segment.ErrNotFound) {
				t.Errorf("with no table: %v", err)
			}
			g := open(t, pool, "orders", segment.WithStep(10))
			for want := sqltype.ID(1); want <= 1000; want++ {
				if id, err := g.Next(t.Context()); id != want {
					t.Fatalf("got %d, %v; want %d", id, err, want)
				}
			}
			check(t, g.Close())
		})
	}
}

// TiDB and Galera report a conflict at COMMIT, which MySQL itself never does.
func TestRangeWhoseCommitFailsIsNotIssued(t *testing.T) {
	pool, mock, err := sqlmock.New()
	check(t, err)
	defer pool.Close()
	exec := func(statement string) { mock.ExpectExec(statement).WillReturnResult(sqlmock.NewResult(0, 1)) }
	read := func(last int) {
		mock.ExpectQuery("SELECT name").WillReturnRows(sqlmock.NewRows(make([]string, 7)).AddRow("orders", last, 1, 0, 0, 0, 1))
	}
	get := func(last int) {
		exec("START TRANSACTION")
		read(last)
		exec("COMMIT")
	}
	advance := func(last int) {
		exec("START TRANSACTION")
		read(last - 1)
		exec("UPDATE")
		read(last)
	}

	mock.ExpectQuery("SHOW VARIABLES").WillReturnRows(sqlmock.NewRows(nil))
	get(0)
	advance(1)
	mock.ExpectExec("COMMIT").WillReturnError(errors.New("write conflict"))
	exec("ROLLBACK")
	get(1) // The other writer won.
	advance(2)
	exec("COMMIT")

	g := open(t, pool, "orders", segment.WithDialect("mysql"), segment.WithoutCache())
	if id, err := g.Next(t.Context()); id != 2 {
		t.Errorf("got %d, %v", id, err)
	}
	check(t, mock.ExpectationsWereMet())
}
