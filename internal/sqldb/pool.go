package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"time"
	"weak"

	"github.com/firnid/firn/internal/await"
)

// poolState is shared by everything of Firn's that uses one pool. It must not refer
// to the pool, whose collection frees it.
type poolState struct {
	returned chan struct{} // wakes one waiting call for each that has returned
	memory   *memory       // guarded by the lock of memories

	mu    sync.Mutex
	calls int // that have a connection or wait for one
}

var poolStates sync.Map // weak.Pointer[sql.DB] to *poolState

func stateOf(pool *sql.DB) *poolState {
	key := weak.Make(pool)
	state, known := poolStates.LoadOrStore(key, &poolState{returned: make(chan struct{}, maxCalls)})
	if !known {
		runtime.AddCleanup(pool, func(key weak.Pointer[sql.DB]) {
			state, _ := poolStates.LoadAndDelete(key)
			state.(*poolState).retainMemory()
		}, key)
	}
	return state.(*poolState)
}

// Full reports whether the user's limit on the pool is reached, and what it is.
func Full(pool *sql.DB) (limit int, full bool) {
	stats := pool.Stats()
	return stats.MaxOpenConnections, stats.MaxOpenConnections > 0 && stats.InUse >= stats.MaxOpenConnections
}

// deadError is a connection that proved dead before anything was written on it.
type deadError struct{ error }

func (e deadError) Unwrap() error { return e.error }

// unused marks the error of a statement that came before any write.
func unused(err error) error {
	if errors.Is(err, driver.ErrBadConn) {
		return deadError{err}
	}
	return err
}

// use runs f on a connection, and again after a conflict. After a restart or a
// switch-over the whole idle pool can be dead or read-only, so it also works through that.
func (db *DB) use(ctx context.Context, f func(Tx) error) error {
	idle, maxPause := db.pool.Stats().Idle, 100*time.Millisecond
	if db.galera || db.group { // Nodes have no queue for a row. A call that tries seldom loses to a busy node for seconds.
		maxPause = 4 * time.Millisecond
	}
	for pause := time.Millisecond; ; {
		err := db.withinLimit(ctx, f)
		if idle > 0 && (readOnly(err) || errors.As(err, new(deadError))) {
			idle--
			continue
		}
		if !conflict(err) {
			return err
		}
		if await.Sleep(ctx, pause/2+rand.N(pause)) != nil {
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		}
		pause = min(2*pause, maxPause)
	}
}

// maxCalls is Firn's share of a pool that has no limit.
const maxCalls = 32

// withinLimit leaves half of the pool to the application. lib/pq does not return while
// the network is silent, so each retry would otherwise keep another connection.
func (db *DB) withinLimit(ctx context.Context, f func(Tx) error) error {
	limit, s := maxCalls, db.state
	switch size := db.pool.Stats().MaxOpenConnections; {
	case db.beside:
		return db.onConn(ctx, f)
	case db.local: // Calls would only meet each other's locks.
		limit = 1
	case size > 0:
		limit = min((size+1)/2, limit)
	}
	for s.mu.Lock(); s.calls >= limit; s.mu.Lock() {
		s.mu.Unlock()
		select {
		case <-s.returned:
		case <-ctx.Done():
			return fmt.Errorf("wait for one of %d earlier calls to return: %w", limit, ctx.Err())
		}
	}
	s.calls++
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.calls--
		s.mu.Unlock()
		await.Wake(s.returned)
	}()
	return db.onConn(ctx, f)
}

func (db *DB) onConn(ctx context.Context, f func(Tx) error) error {
	pool, session := db.pool, setting{}
	if own := db.ownPool(); own != nil {
		defer own.Close()
		pool, session = own, shortBusyTimeout
	}
	before := pool.Stats().OpenConnections
	conn, err := pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("get a connection from the pool: %w", err)
	}
	defer conn.Close()
	added := before > 0 && pool.Stats().OpenConnections > before

	tx := Tx{conn, db}
	err = tx.with(ctx, session, f)
	// A new connection may reach the new primary. On SQLite, one that was opened for Firn lacks the application's PRAGMAs.
	if readOnly(err) || added && db.Dialect == SQLite {
		tx.discard()
	}
	return err
}
