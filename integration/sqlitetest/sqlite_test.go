package sqlitetest

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mattn/go-sqlite3"
	_ "modernc.org/sqlite" // registers "sqlite"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func TestOneGoroutineNeverMeetsFirnsLock(t *testing.T) {
	t.Run("mattn", func(t *testing.T) { Run(t, "sqlite3") })
	t.Run("modernc", func(t *testing.T) { Run(t, "sqlite") })
}

// writer returns a function that makes one of Firn's writes on the pool.
func writer(t *testing.T, pool *sql.DB) func(context.Context) error {
	db, err := sqldb.Open(t.Context(), pool, "")
	check(t, err)
	var n atomic.Int64
	return func(ctx context.Context) error {
		return db.Write(ctx, func(tx sqldb.Tx) error {
			_, err := tx.Exec(ctx, insert, n.Add(-1))
			return err
		})
	}
}

func background(t *testing.T) context.Context {
	return sqldb.Deferrable(t.Context(), func() bool { return true })
}

// Many writes try the moments at which a renewal would only seldom come.
func TestBackgroundWritesFindEveryGap(t *testing.T) {
	for name, step := range programs {
		if name == "slow transactions" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			pool, _ := Open(t, "sqlite", "WAL")
			write, done := writer(t, pool), make(chan error, 1)
			go func() {
				var err error
				for range 50 {
					err = errors.Join(err, write(background(t)))
					time.Sleep(time.Millisecond)
				}
				done <- err
			}()
			for id := sqltype.ID(1); len(done) == 0; id++ {
				check(t, step(pool, id))
			}
			check(t, <-done)
		})
	}
}

// A request that is made late misses the moment between two transactions.
func TestABackgroundWriteQueuesForEveryBusyConnection(t *testing.T) {
	pool, _ := Open(t, "sqlite3", "WAL")
	write, done := writer(t, pool), make(chan error, 1)
	busy := []*sql.Conn{keep(t, pool), keep(t, pool), keep(t, pool)}
	go func() { done <- write(background(t)) }()
	testdb.Await(t, "a request for each connection", func() bool { return pool.Stats().WaitCount >= int64(len(busy)) })
	for _, conn := range busy {
		check(t, conn.Close())
	}
	check(t, <-done)
}

func TestABackgroundWriteSleepsThroughALongTransaction(t *testing.T) {
	pool, _ := Open(t, "sqlite3", "WAL")
	write, done := writer(t, pool), make(chan error, 1)
	var wakeups atomic.Int64
	start := time.Now()
	check(t, transaction(func(*sql.DB) error {
		go func() { done <- write(sqldb.Deferrable(t.Context(), func() bool { return wakeups.Add(1) > 0 })) }()
		time.Sleep(time.Second)
		return nil
	})(pool, 1))
	check(t, <-done)
	if n, most := wakeups.Load(), time.Since(start).Milliseconds(); n > most {
		t.Errorf("the write woke %d times in %d ms", n, most)
	}
}

// The application never lets go of the pool, and waits for Firn.
func TestAWriteGoesAheadBesideOpenRows(t *testing.T) {
	pool, _ := Open(t, "sqlite", "WAL")
	counter, err := segment.Open(t.Context(), pool, "orders", segment.WithoutCache())
	check(t, err)
	defer counter.Close()
	rows, err := pool.Query("SELECT name FROM sqlite_master")
	check(t, err)
	defer rows.Close()
	rows.Next()
	for range 20 {
		id, err := counter.Next(t.Context())
		check(t, errors.Join(err, programs["statements"](pool, id), rows.Err()))
	}
}

func TestABusyPoolKeepsItsLimitAndLetsFirnWrite(t *testing.T) {
	const idle = 6
	for _, limit := range []int{0, 1, idle} {
		pool, _ := Open(t, "sqlite3", "WAL")
		pool.SetMaxOpenConns(limit)
		pool.SetMaxIdleConns(idle)
		write := writer(t, pool)
		check(t, write(background(t)))

		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		for range idle {
			running.Go(func() {
				for ctx.Err() == nil {
					if err := read(pool); err != nil {
						t.Error(err)
					}
				}
			})
		}
		for range 5 {
			check(t, errors.Join(write(background(t)), write(t.Context())))
		}
		stop()
		running.Wait()
		if s := pool.Stats(); s.MaxOpenConnections != limit {
			t.Errorf("with the limit %d, the pool is left as %+v", limit, s)
		}
	}
}

func TestTheIdleLimitIsPutBack(t *testing.T) {
	const idle = 6
	pool, _ := Open(t, "sqlite3", "WAL")
	pool.SetMaxIdleConns(idle)
	check(t, writer(t, pool)(background(t)))
	var conns []*sql.Conn
	for range idle + 1 {
		conn, err := pool.Conn(t.Context())
		check(t, err)
		conns = append(conns, conn)
	}
	for _, conn := range conns {
		conn.Close()
	}
	if n := pool.Stats().Idle; n != idle {
		t.Errorf("the pool keeps %d idle connections, not %d", n, idle)
	}
}

// modernc's have none, and would fail at once on the lock of Firn in another process.
func TestOpenConnectionsGetABusyTimeout(t *testing.T) {
	pool, _ := Open(t, "sqlite", "WAL")
	first, second := keep(t, pool), keep(t, pool)
	check(t, errors.Join(first.Close(), second.Close()))
	check(t, writer(t, pool)(background(t)))
	for range 2 {
		var timeout int
		check(t, keep(t, pool).QueryRowContext(t.Context(), "PRAGMA busy_timeout").Scan(&timeout))
		if timeout != 5000 {
			t.Errorf("a connection's busy timeout is %d ms", timeout)
		}
	}
}

func TestAReleasedProcessSharesTheFile(t *testing.T) {
	released := testdb.BuildReleased(t, "testdata/released")
	for _, journal := range []string{"DELETE", "WAL"} {
		ctx := t.Context()
		pool, file := Open(t, "sqlite", journal)
		pool.SetMaxOpenConns(1) // Another connection would have no busy timeout until Firn next writes.
		leased, err := assigner.Open(ctx, pool, assigner.WithLease(time.Second))
		check(t, err)
		counter, err := segment.Open(ctx, pool, "orders", segment.WithoutCache())
		check(t, err)

		child := exec.CommandContext(ctx, released, file)
		child.Stderr = os.Stderr
		in, _ := child.StdinPipe()
		out, _ := child.StdoutPipe()
		check(t, child.Start())
		for range 50 { // The table's key refuses a repeat.
			var ids [4]int64
			_, err := fmt.Fscanln(out, &ids[0], &ids[1])
			check(t, err)
			for i, source := range []sqltype.Source{leased, counter} {
				id, err := source.Next(ctx)
				check(t, err)
				ids[2+i] = int64(id)
			}
			for _, id := range ids {
				check(t, programs["statements"](pool, sqltype.ID(id)))
			}
		}
		check(t, errors.Join(in.Close(), child.Wait(), leased.Close(), counter.Close()))
	}
}

func init() {
	sql.Register("no settings", &sqlite3.SQLiteDriver{ConnectHook: func(conn *sqlite3.SQLiteConn) error {
		conn.RegisterAuthorizer(func(action int, _, value, _ string) int {
			if action == sqlite3.SQLITE_PRAGMA && value != "" && value != "WAL" {
				return sqlite3.SQLITE_DENY
			}
			return sqlite3.SQLITE_OK
		})
		return nil
	}})
}

// libSQL's server refuses a PRAGMA that has a value.
func TestADatabaseThatRefusesSettingsWorks(t *testing.T) {
	pool, _ := Open(t, "no settings", "WAL")
	leased, err := assigner.Open(t.Context(), pool)
	check(t, err)
	counter, err := segment.Open(t.Context(), pool, "orders")
	check(t, err)
	check(t, errors.Join(leased.Close(), counter.Close()))
}

// Firn cannot get its turn here, and its COMMIT waits for the open rows. The second
// connection has no busy timeout of its own.
func TestALongReportReadsOnWhileFirnTriesToWrite(t *testing.T) {
	pool, _ := Open(t, "sqlite", "DELETE")
	write, done := writer(t, pool), make(chan error, 1)
	rows, err := pool.Query("SELECT name FROM sqlite_master")
	check(t, err)
	defer rows.Close()
	rows.Next()
	go func() { done <- write(background(t)) }()
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		check(t, read(pool))
	}
	check(t, errors.Join(rows.Err(), rows.Close(), <-done))
}
