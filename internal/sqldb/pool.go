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
)

// poolState is shared by everything of Firn's that uses one pool. It must not refer
// to the pool, whose collection frees it.
type poolState struct {
	turn     chan struct{} // held while a call takes its turn at a SQLite file
	returned chan struct{} // wakes one waiting call for each that has returned
	memory   *memory       // guarded by the lock of memories

	mu     sync.Mutex
	calls  int       // that have a connection or wait for one
	gaveUp time.Time // when a call last went without its turn
}

var poolStates sync.Map // weak.Pointer[sql.DB] to *poolState

func stateOf(pool *sql.DB) *poolState {
	key := weak.Make(pool)
	state, known := poolStates.LoadOrStore(key, &poolState{turn: make(chan struct{}, 1), returned: make(chan struct{}, maxCalls)})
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
	stats, gated := pool.Stats(), len(stateOf(pool).turn) > 0
	return stats.MaxOpenConnections, !gated && stats.MaxOpenConnections > 0 && stats.InUse >= stats.MaxOpenConnections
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
	idle := db.pool.Stats().Idle
	for try, pause := 0, time.Millisecond; ; try++ {
		var err error
		if db.localFile {
			err = db.inTurn(ctx, try > 0, f)
		} else {
			err = db.withinLimit(ctx, f)
		}
		if idle > 0 && (isReadOnly(err) || errors.As(err, new(deadError))) {
			idle--
			continue
		}
		if !isConflict(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		case <-time.After(pause/2 + rand.N(pause)):
			pause = min(2*pause, 100*time.Millisecond)
		}
	}
}

// maxCalls is Firn's share of a pool that has no limit.
const maxCalls = 32

// withinLimit leaves half of the pool to the application. lib/pq does not return while
// the network is silent, so each retry would otherwise keep another connection.
func (db *DB) withinLimit(ctx context.Context, f func(Tx) error) error {
	limit, s := maxCalls, db.state
	if size := db.pool.Stats().MaxOpenConnections; size > 0 {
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
		select {
		case s.returned <- struct{}{}:
		default:
		}
	}()
	return db.onConn(ctx, f)
}

func (db *DB) onConn(ctx context.Context, f func(Tx) error) error {
	conn, err := db.pool.Conn(ctx)
	if err != nil {
		return fmt.Errorf("get a connection from the pool: %w", err)
	}
	defer conn.Close()
	tx := Tx{conn, db}
	if err = f(tx); isReadOnly(err) {
		tx.discard() // A new connection may reach the new primary.
	}
	return err
}
