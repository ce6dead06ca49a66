package kv

import (
	"context"
	"sync"
)

// Await returns what call does, or ctx's error as soon as ctx ends. It is for clients
// that ignore a context; the call itself runs on until the client gives up.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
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
		return zero, ctx.Err()
	}
}

// ReadEach is ReadAll for a backend that lists only names. It overlaps the reads,
// since a thousand round trips in a row can outlast a claim.
func ReadEach(ctx context.Context, read func(context.Context, Key) (Item, bool, error), namespace string, names []string) (map[string]string, error) {
	const readers = 16
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var (
		running sync.WaitGroup
		mu      sync.Mutex
		values  = make(map[string]string, len(names))
	)
	for first := range min(readers, len(names)) {
		running.Go(func() {
			for i := first; i < len(names) && ctx.Err() == nil; i += readers {
				item, found, err := read(ctx, Key{namespace, names[i]})
				if err != nil {
					fail(err)
				} else if found {
					mu.Lock()
					values[names[i]] = item.Value
					mu.Unlock()
				}
			}
		})
	}
	running.Wait()
	return values, context.Cause(ctx)
}
