// Package await bounds calls to clients that ignore their context, as lib/pq,
// go-redis and the ZooKeeper client do. One lost reply would otherwise hold the
// caller for as long as the socket lives.
//
// An abandoned call runs on, so it must share no variable with the caller.
package await

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// WindDown is how long a call has to clean up after its context ends.
const WindDown = 250 * time.Millisecond

// ErrNoAnswer is wrapped, with the context's error, when a call is abandoned.
var ErrNoAnswer = errors.New("the store has not answered")

// Call returns what call does, or abandons it [WindDown] after ctx ends. A client
// that heeds ctx returns by then, with an error that says more.
func Call[T any](ctx context.Context, call func() (T, error)) (T, error) {
	return run(ctx, new(sync.WaitGroup), WindDown, call)
}

// Tracked returns what call does, or abandons it as soon as ctx ends. The call
// counts in calls until it returns.
func Tracked[T any](ctx context.Context, calls *sync.WaitGroup, call func() (T, error)) (T, error) {
	return run(ctx, calls, 0, call)
}

func run[T any](ctx context.Context, calls *sync.WaitGroup, windDown time.Duration, call func() (T, error)) (zero T, _ error) {
	if err := ctx.Err(); err != nil {
		return zero, err
	}
	var (
		result T
		err    error
		done   = make(chan struct{})
	)
	calls.Add(1)
	go func() {
		defer calls.Done()
		defer close(done)
		result, err = call()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
	}
	select {
	case <-done:
		return result, err
	case <-time.After(windDown):
		return zero, fmt.Errorf("%w: %w", ErrNoAnswer, ctx.Err())
	}
}
