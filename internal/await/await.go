// Package await bounds calls to clients that ignore their context, as lib/pq,
// go-redis and the ZooKeeper client do. One lost reply would otherwise hold the
// caller for as long as the socket lives.
package await

import (
	"context"
	"fmt"
	"time"
)

// WindDown is how long a call has to clean up after its context ends.
const WindDown = 250 * time.Millisecond

// Call returns what call does, or an error soon after ctx ends. An abandoned call
// runs on, so it must share no variable with the caller.
func Call[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var zero T
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	var (
		result T
		err    error
		done   = make(chan struct{})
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
	// A client that heeds ctx is about to return, with an error that says more.
	select {
	case <-done:
		return result, err
	case <-time.After(WindDown):
		return zero, fmt.Errorf("the server has not answered: %w", ctx.Err())
	}
}
