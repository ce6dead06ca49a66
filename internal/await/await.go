package sqldb

import (
	"context"
	"fmt"
	"time"
)

// windDown is how long a call has to clean up after its context ends.
const windDown = 250 * time.Millisecond

// Await returns what call does, or an error soon after ctx ends. It is for drivers
// that wait for a reply whatever their context says, as lib/pq does: one lost reply
// would hold the caller for as long as the socket lives. An abandoned call runs on,
// so it must share no variable with the caller.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var (
		zero, result T
		err          error
		done         = make(chan struct{})
	)
	go func() {
		defer close(done)
		result, err = call()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
	}
	// A driver that heeds ctx is about to return, with an error that says more.
	select {
	case <-done:
		return result, err
	case <-time.After(windDown):
		return zero, fmt.Errorf("the database has not answered: %w", ctx.Err())
	}
}
