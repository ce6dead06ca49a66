package sqldb

import (
	"context"
	"fmt"
	"runtime"
	"time"
)

// urgency is how long one WriteBetween may keep a core busy.
const urgency = time.Second

// WriteBetween is Write for the background: on SQLite it looks for a gap between the
// application's transactions. There is no queue for the write lock, and a waiter that
// sleeps between tries misses the microseconds between back-to-back ones.
//
// While canWait, it tries only when the rest of the pool is idle: a transaction that
// has read fails at once if it then finds another writer.
func (db *DB) WriteBetween(ctx context.Context, canWait func() bool, f func(Tx) error) error {
	if db.Dialect != SQLite {
		return db.Write(ctx, f)
	}
	spinning, cancel := context.WithTimeout(ctx, urgency)
	defer cancel()
	return db.transact(ctx, func(tx Tx) error {
		return tx.synced(ctx, func() error {
			if tx.snatch(spinning, func() bool { return db.pool.Stats().InUse == 1 || !canWait() }) {
				return tx.run(ctx, f)
			}
			return tx.run(ctx, f, "BEGIN IMMEDIATE")
		})
	})
}

// snatch tries to begin a write without pausing until ctx ends, and reports whether
// it did. A failure other than a held lock is left for an ordinary BEGIN to meet.
func (tx Tx) snatch(ctx context.Context, now func() bool) bool {
	// With no busy timeout, the application's own commit would fail if it met a try.
	var timeout int
	if tx.QueryRow(ctx, "PRAGMA busy_timeout").Scan(&timeout) != nil || timeout == 0 {
		return false
	}
	exec := func(statement string) error { // None of these waits.
		_, err := tx.Exec(context.WithoutCancel(ctx), statement)
		return err
	}
	if exec("PRAGMA busy_timeout = 0") != nil {
		return false
	}
	defer exec(fmt.Sprint("PRAGMA busy_timeout = ", timeout)) //nolint:errcheck // It has just worked with another value.
	for ctx.Err() == nil {
		// Outside WAL mode, EXCLUSIVE makes a new reader wait and not fail later.
		if now() {
			if err := exec("BEGIN EXCLUSIVE"); !isBusy(err) {
				return err == nil
			}
		}
		runtime.Gosched()
	}
	return false
}
