package kv

import (
	"context"
	"sync"
)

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
		running.Add(1)
		go func() {
			defer running.Done()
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
		}()
	}
	running.Wait()
	return values, context.Cause(ctx)
}
