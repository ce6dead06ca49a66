package assigner

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// fixedWorkers has a fixedKey for each generator from OpenFixed that is still open.
var fixedWorkers sync.Map

type fixedKey struct {
	namespace, layout string
	worker            int
}

// OpenFixed returns a generator with the given worker and no store, for a process
// that already has an ordinal, such as a StatefulSet's pod.
//
// It gives up Firn's guarantee. IDs repeat if two processes have one worker at
// once, or if the host's clock goes back between two runs. So that a quick restart
// repeats nothing, it never runs ahead of the clock, and waits for a fresh tick
// before it returns. A worker that this process already has open, in the same
// namespace and layout, is an error.
func OpenFixed(worker int, opts ...Option) (ids *Generator, err error) {
	defer wrap(&err)
	store := newMemoryStore()
	cfg, err := newStoreConfig(store, append(opts[:len(opts):len(opts)], WithWorkers(worker, worker)))
	if err != nil {
		return nil, err
	}
	cfg.leadTicks = 0

	stored := cfg.pool().first
	key := fixedKey{cfg.namespace, cfg.layout.String(), stored}
	if _, taken := fixedWorkers.LoadOrStore(key, true); taken {
		return nil, fmt.Errorf("worker %d is already open in this process; share its generator", worker)
	}
	free := sync.OnceFunc(func() { fixedWorkers.Delete(key) })

	// A private store says that the last run used everything up to now.
	store.records[recordKey{cfg.namespace, stored}] = Record{
		Worker: stored, Until: int64(max(time.Since(cfg.layout.Epoch), 0) / cfg.layout.Tick),
	}
	g, err := startOnHost(context.Background(), store, cfg)
	if err != nil {
		free()
		return nil, err
	}
	stop := g.stop
	g.stop = func() { stop(); free() }
	return g, nil
}
