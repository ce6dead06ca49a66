// Package await waits for calls and for time, no longer than a context lets it. That
// holds even for clients that ignore their context, as lib/pq, go-redis and the ZooKeeper
// client do. One lost reply would otherwise hold the caller for as long as the socket lives.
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

// Each calls f for every i below n at once, and joins the errors when all have returned.
func Each(n int, f func(i int) error) error {
	errs := make([]error, n)
	var running sync.WaitGroup
	for i := range errs {
		running.Add(1)
		go func() {
			defer running.Done()
			errs[i] = f(i)
		}()
	}
	running.Wait()
	return errors.Join(errs...)
}

// Signal returns once signal, which may be nil, can be received from or d has passed. It
// returns early if ctx ends, and in any case returns the context's error.
func Signal(ctx context.Context, signal <-chan struct{}, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-signal:
	case <-time.After(d):
	}
	return ctx.Err()
}

// Sleep is [Signal] with no signal.
func Sleep(ctx context.Context, d time.Duration) error { return Signal(ctx, nil, d) }

// Wake sends on a buffered channel, unless that is full and so wakes its receiver already.
func Wake(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
