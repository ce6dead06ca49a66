//go:build linux

package faults

import (
	"database/sql"
	"errors"
	"testing"

	"github.com/uptrace/bun/driver/pgdriver"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	counters "github.com/firnid/firn/segment/storetest"
)

// bun's driver has no SQLState method.
func TestADriverWithItsOwnKindOfErrorWorks(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.Postgres)
	connect := func(t *testing.T) *sql.DB {
		pool := sql.OpenDB(pgdriver.NewConnector(pgdriver.WithDSN(d.DSN)))
		t.Cleanup(func() { pool.Close() })
		return pool
	}
	pool := connect(t)
	if _, err := segment.Open(t.Context(), pool, "orders", segment.WithExistingCounter()); !errors.Is(err, segment.ErrNotFound) {
		t.Errorf("with no table: %v", err)
	}
	counter, err := segment.Open(t.Context(), pool, "orders", segment.WithoutCache())
	check(t, err)
	defer counter.Close()
	testdb.Exec(t, pool, "SET default_transaction_read_only = on") // as on a demoted primary
	_, err = counter.Next(t.Context())
	check(t, err)

	storetest.Run(t, func(t *testing.T) assigner.Store {
		store, err := assigner.NewSQLStore(t.Context(), connect(t))
		check(t, err)
		return store
	})
	counters.Run(t, func(t *testing.T) segment.Store {
		store, err := segment.NewSQLStore(connect(t))
		check(t, err)
		return store
	})
}
