package failover_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// openAtOnce opens a generator of each kind on each pool, starting from no tables.
func openAtOnce(t *testing.T, pools []*sql.DB) {
	t.Helper()
	var ids sync.Map
	together(t, 2*len(pools), func(i int) (err error) {
		var g interface {
			sqltype.Source
			Close() error
		}
		if i%2 == 0 {
			g, err = assigner.Open(t.Context(), pools[i/2])
		} else {
			g, err = segment.Open(t.Context(), pools[i/2], "orders")
		}
		if err != nil {
			return err
		}
		id, err := g.Next(t.Context())
		if _, repeated := ids.LoadOrStore(id, true); repeated {
			err = errors.Join(err, fmt.Errorf("ID %d repeats", id))
		}
		return errors.Join(err, g.Close())
	})
}

// advanceAtOnce takes n numbers of one counter on each pool, and requires that none repeats.
func advanceAtOnce(t *testing.T, pools []*sql.DB, n int) {
	t.Helper()
	var granted sync.Map
	together(t, len(pools), func(i int) error {
		store, err := segment.NewSQLStore(pools[i])
		for j := 0; j < n && err == nil; j++ {
			var c segment.Counter
			if c, err = store.Advance(t.Context(), "orders", 0, 1); err == nil {
				if _, repeated := granted.LoadOrStore(c.Last, true); repeated {
					t.Errorf("number %d was granted twice", c.Last)
				}
			}
		}
		return err
	})
}

func TestGaleraWithThreeWriters(t *testing.T) {
	t.Parallel()
	nodes := testdb.StartGalera(t)
	var pools []*sql.DB
	for range 3 {
		d := nodes[0].New(t)
		testdb.Exec(t, d.Open(t), createTable)
		pools = nil
		for _, node := range nodes {
			node.Await(t, "SELECT 1 FROM "+d.Name()+".t UNION SELECT 1")
			pools = append(pools, d.Via(node.Addr).Open(t))
			if a, b := identity(t, d), identity(t, d.Via(node.Addr)); a != b {
				t.Errorf("two nodes have the identities %q and %q", a, b)
			}
		}
		openAtOnce(t, append(pools, pools...))
	}
	advanceAtOnce(t, pools, 300)

	writer, reader := open(t, pools[0]), open(t, pools[1])
	for n := 1; n <= 100; n++ {
		check(t, writer.Write(t.Context(), func(tx sqldb.Tx) error {
			_, err := tx.Exec(t.Context(), "INSERT INTO t VALUES (?)", n)
			return err
		}))
		err := reader.Read(t.Context(), func(tx sqldb.Tx) error {
			return tx.QueryRow(t.Context(), "SELECT n FROM t WHERE n = ?", n).Scan(new(int))
		})
		if err != nil {
			t.Fatalf("another node's read of write %d: %v", n, err)
		}
	}

	// With prepared statements, about one write in a thousand is granted twice.
	var prepared int
	if check(t, pools[0].QueryRow("SHOW GLOBAL STATUS LIKE 'Com_stmt_prepare'").Scan(new(string), &prepared)); prepared > 0 {
		t.Errorf("%d statements were prepared", prepared)
	}
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	d := testdb.StartPgBouncer(t, testdb.New(t, testdb.Postgres))
	pools := []*sql.DB{
		d.With("default_query_exec_mode", "exec").Open(t),
		d.With("default_query_exec_mode", "simple_protocol").Open(t),
		openLibPQ(t, d),
		openLibPQ(t, d.With("binary_parameters", "yes")),
	}
	pools = append(pools, pools...)
	openAtOnce(t, pools)
	advanceAtOnce(t, pools, 20)

	// pgx's default prepares a statement under a name that a server connection may have.
	var err error
	testdb.Await(t, "pgx's default to fail", func() bool {
		pool := d.Open(t)
		defer pool.Close()
		_, err = sqldb.Open(t.Context(), pool, "")
		return err != nil
	})
	wantError(t, err, "default_query_exec_mode=exec")
}

// lib/pq waits for a reply for as long as the socket lives.
func TestCallsThatNeverReturnLeaveHalfOfThePool(t *testing.T) {
	t.Parallel()
	const size = 10
	d := testdb.New(t, testdb.Postgres)
	relay := testdb.NewRelay(t, d.Addr())
	pool := openLibPQ(t, d.Via(relay.Addr))
	pool.SetMaxOpenConns(size)
	fillIdle(t, pool, size)
	dbs := []*sqldb.DB{open(t, pool), open(t, pool)}

	relay.Set(testdb.DropReplies)
	together(t, 2*size, func(i int) error {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		if _, err := await.Call(ctx, func() (time.Time, error) { return dbs[i%2].Clock(ctx) }); err == nil {
			return errors.New("a call got through")
		}
		return nil
	})
	if held := pool.Stats().InUse; held > size/2 {
		t.Errorf("Firn holds %d of %d connections", held, size)
	}

	relay.Set(testdb.Healthy)
	relay.Cut()
	testdb.Await(t, "a call to succeed", func() bool {
		_, err := dbs[0].Clock(t.Context())
		return err == nil
	})
}
