package assigner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/firnid/firn/internal/sqldb"
)

// namespaceStore is one namespace of a store. Its reads return only sound records.
type namespaceStore struct {
	store     Store
	namespace string
}

func (s namespaceStore) now(ctx context.Context) (time.Time, error) {
	now, err := s.store.Now(ctx)
	if err != nil {
		return now, fmt.Errorf("read the store's clock: %w", err)
	}
	return now, nil
}

// get returns a free record for a worker that has none.
func (s namespaceStore) get(ctx context.Context, worker int) (Record, error) {
	r, found, err := s.store.Get(ctx, s.namespace, worker)
	switch {
	case err != nil:
		return Record{}, fmt.Errorf("read the record of worker %d: %w", worker, err)
	case !found:
		return Record{Worker: worker}, nil
	}
	return r, r.check()
}

// list returns the records in order of worker.
func (s namespaceStore) list(ctx context.Context) ([]Record, error) {
	records, err := s.store.List(ctx, s.namespace)
	if err != nil {
		return nil, fmt.Errorf("read the workers' records: %w", err)
	}
	for _, r := range records {
		if err := r.check(); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(records, byWorker)
	return records, nil
}

// swap returns the zero Server if the store cannot tell its servers apart.
func (s namespaceStore) swap(ctx context.Context, old, next Record) (bool, Server, error) {
	if store, ok := s.store.(FailoverStore); ok {
		return store.SwapAndIdentify(ctx, s.namespace, old, next)
	}
	swapped, err := s.store.Swap(ctx, s.namespace, old, next)
	return swapped, Server{}, err
}

// createAndSwap is swap for a record that may be missing. That is created free and then
// replaced like any other. Whose insert won does not matter, and some stores cannot tell.
func (s namespaceStore) createAndSwap(ctx context.Context, old, next Record) (bool, Server, error) {
	if old.Until == 0 && old.Owner == "" {
		if err := s.store.Create(ctx, s.namespace, Record{Worker: old.Worker}); err != nil {
			return false, Server{}, fmt.Errorf("create its record: %w", err)
		}
	}
	return s.swap(ctx, old, next)
}

func (s namespaceStore) hasFence() bool {
	_, ok := s.store.(FailoverStore)
	return ok
}

// The rest is stored format. A fence is kept as the record of worker 0 in a namespace of
// its own, which needs no DDL and which older releases never read. No user's namespace
// starts with a space. Until is the fence's tick, Host its birth, and Owner has its other fields.

const fenceOwner = "lease=%d changes=%d server=%q"

func (s namespaceStore) fenceStore() namespaceStore {
	return namespaceStore{s.store, fmt.Sprintf(" fence %.24s %s", s.namespace, digest(s.namespace))}
}

// digest is short enough for a record, and "" only for "".
func digest(text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

// fence returns the zero fence if none is stored.
func (s namespaceStore) fence(ctx context.Context) (f fence, r Record, err error) {
	if !s.hasFence() {
		return f, r, nil
	}
	if r, err = s.fenceStore().get(ctx, 0); err != nil {
		return f, r, fmt.Errorf("read the fence of namespace %q: %w", s.namespace, err)
	}
	if r.Owner == "" && r.Until == 0 {
		return f, r, nil
	}
	birth, _ := strconv.ParseInt(r.Host, 10, 64) // Older releases leave it out.
	f.tick, f.birth = r.Until, sqldb.Birth(birth)
	if _, err := fmt.Sscanf(r.Owner, fenceOwner, &f.lease, &f.changes, &f.server); err != nil || f.lease < 0 || f.changes < 0 {
		return f, r, fmt.Errorf("the fence record of namespace %q is damaged: %.80q", s.namespace, r.Owner)
	}
	return f, r, nil
}

func (s namespaceStore) swapFence(ctx context.Context, old Record, f fence, now time.Time) (bool, error) {
	next := Record{Owner: fmt.Sprintf(fenceOwner, f.lease, f.changes, f.server), Until: f.tick, Renewed: now}
	if f.birth != 0 {
		next.Host = fmt.Sprint(f.birth)
	}
	swapped, _, err := s.fenceStore().createAndSwap(ctx, old, next)
	if err != nil {
		return false, fmt.Errorf("store the fence of namespace %q: %w", s.namespace, err)
	}
	return swapped, nil
}
