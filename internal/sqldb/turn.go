package sqldb

// SQLite has no queue for its locks, and no busy timeout helps a transaction that
// has read and then meets another writer. So Firn queues in the pool instead. It
// limits the pool to the connections that are open, and takes them all as they come
// free. The application then waits in database/sql for the length of one commit,
// and never meets Firn's lock.

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	firstPoll    = 5 * time.Millisecond   // how often a call in the queue looks up, until it delays someone
	maxDelay     = 500 * time.Millisecond // in all, of an application that needs a connection to release one
	urgentWait   = 100 * time.Millisecond // for its turn, by a call that cannot wait
	skipTurnsFor = time.Second            // by such calls, after one has waited in vain
)

// ErrDeferred means that a call used up its time in waiting for the application, as
// [Deferrable] allows. Nothing is wrong with the database.
var ErrDeferred = errors.New("the application is using SQLite")

type canWaitKey struct{}

// Deferrable marks calls as background work. While canWait is true, they wait for the
// application's SQLite transaction however long it lasts.
func Deferrable(ctx context.Context, canWait func() bool) context.Context {
	return context.WithValue(ctx, canWaitKey{}, canWait)
}

func canWait(ctx context.Context) bool {
	f, ok := ctx.Value(canWaitKey{}).(func() bool)
	return ok && f()
}

// inTurn runs f while the application has no connection. If that takes too long, f
// competes for the lock as any other writer would.
func (db *DB) inTurn(ctx context.Context, retry bool, f func(Tx) error) error {
	run := func(tx Tx) error { return tx.withBusyTimeout(ctx, f) }
	s := db.state
	s.mu.Lock()
	skip := !retry && time.Since(s.gaveUp) < skipTurnsFor
	s.mu.Unlock()
	if db.pool.Stats().MaxOpenConnections == 1 && len(s.turn) == 0 || skip && !canWait(ctx) {
		return db.onConn(ctx, run)
	}

	began, couldWait := time.Now(), canWait(ctx)
	expired := func() bool { return ctx.Err() != nil || time.Since(began) > urgentWait && !canWait(ctx) }
	for poll, delayed := firstPoll, time.Duration(0); delayed < maxDelay && s.lockTurn(expired); {
		g := db.closeGate()
		if g.drain(poll, expired) {
			defer func() { g.open(); <-s.turn }()
			return run(Tx{g.held[0], db})
		}
		g.open()
		<-s.turn
		if db.reads && db.wal { // It took its turn only so as not to need another connection.
			return db.onConn(ctx, run)
		}
		// Many short tries outlast one goroutine's nested queries. Longer ones then let
		// the statements of many goroutines finish.
		delayed += poll
		poll = max(time.Millisecond, (delayed-maxDelay/2)/4)
	}
	if ctx.Err() == nil {
		s.mu.Lock()
		s.gaveUp = time.Now()
		s.mu.Unlock()
	}
	err := db.onConn(ctx, run)
	if err != nil && ctx.Err() != nil && couldWait {
		return fmt.Errorf("%w: %w", ErrDeferred, err)
	}
	return err
}

func (s *poolState) lockTurn(expired func() bool) bool {
	for !expired() {
		select {
		case s.turn <- struct{}{}:
			return true
		case <-time.After(urgentWait / 4):
		}
	}
	return false
}

// A gate keeps a pool from opening more connections.
type gate struct {
	*DB
	size             int
	maxOpen, maxIdle int // to put back
	held             []*sql.Conn
	waits            int64 // the pool's WaitCount when the gate closed

	pending atomic.Int64 // the gate's own requests that have not returned
	queued  atomic.Int64 // those of its requests that found no idle connection
}

func (db *DB) closeGate() *gate {
	stats := db.pool.Stats()
	g := &gate{DB: db, size: max(stats.OpenConnections, 1), maxOpen: stats.MaxOpenConnections, maxIdle: maxIdle(db.pool), waits: stats.WaitCount}
	if g.maxOpen > 0 {
		g.size = min(g.size, g.maxOpen)
	}
	db.pool.SetMaxOpenConns(g.size)
	return g
}

// maxIdle reads the limit that SetMaxOpenConns lowers with its own. It has no getter.
func maxIdle(pool *sql.DB) int {
	const byDefault = 2
	if field := reflect.ValueOf(pool).Elem().FieldByName("maxIdleCount"); field.CanInt() {
		return cmp.Or(int(field.Int()), byDefault)
	}
	return byDefault
}

// waited is how many requests have queued since the gate closed, the gate's own included.
// The pool does not tell them apart, and too high a guess is the harmless one.
func (g *gate) waited() int { return int(g.pool.Stats().WaitCount - g.waits) }

// drain takes every connection. It gives up when expired says so, or when the
// application may be waiting too: it can hold one connection and need another.
func (g *gate) drain(interval time.Duration, expired func() bool) bool {
	ctx, cancel := context.WithCancel(context.Background())
	polling := make(chan struct{})
	defer func() { cancel(); <-polling }()
	go func() {
		defer close(polling)
		poll := time.NewTicker(interval)
		defer poll.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-poll.C:
				if g.waited() > int(g.pending.Load()) || expired() {
					cancel()
				}
			}
		}
	}()
	g.held = g.take(ctx, g.size)
	for _, conn := range g.held {
		Tx{conn, g.DB}.ensureBusyTimeout(context.WithoutCancel(ctx))
	}
	return len(g.held) == g.size && g.pool.Stats().OpenConnections == g.size
}

// take returns n connections, or fewer if ctx ends or the pool is broken. It queues for
// all the busy ones at once. One at a time, the application could end a transaction
// and begin the next before the request for that connection was made.
func (g *gate) take(ctx context.Context, n int) []*sql.Conn {
	if n == 0 {
		return nil
	}
	others := sync.OnceValue(func() []*sql.Conn { return g.take(ctx, n-1) })
	if g.pool.Stats().Idle == 0 {
		g.queued.Add(1)
		go others()
	}
	g.pending.Add(1)
	conn, err := g.pool.Conn(ctx)
	g.pending.Add(-1)
	if err != nil {
		return others()
	}
	return append([]*sql.Conn{conn}, others()...)
}

// open puts the pool back as it was, unless the application has set a limit meanwhile.
// The limit goes first, because the pool closes a connection that returns above it.
func (g *gate) open() {
	closed := g.pool.Stats()
	if closed.MaxOpenConnections == g.size {
		g.pool.SetMaxOpenConns(g.maxOpen)
	}
	if g.maxIdle > g.size {
		g.pool.SetMaxIdleConns(g.maxIdle)
	}
	waiting := g.waited() - len(g.held)
	if len(g.held) > 0 && len(g.held) == closed.OpenConnections {
		// Nobody holds a connection and needs another, so a low guess is safe. It spares
		// a program with one connection a second, which would lack its PRAGMAs.
		waiting -= int(g.queued.Load())
	}
	for _, conn := range slices.Backward(g.held) { // so that the application gets its own again
		conn.Close()
	}
	// A higher limit wakes nobody. Only a returned connection does.
	for ; waiting > 0; waiting-- {
		if s := g.pool.Stats(); s.Idle > 0 || s.OpenConnections == s.MaxOpenConnections {
			return
		}
		ctx, cancel := context.WithTimeout(context.Background(), maxDelay)
		if conn, err := g.pool.Conn(ctx); err == nil {
			Tx{conn, g.DB}.ensureBusyTimeout(ctx)
			conn.Close()
		}
		cancel()
	}
}
