package assigner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

// A Store keeps the layout and the worker records of each namespace. It holds no
// protocol logic. Package storetest checks an implementation.
//
// A Store must be safe for concurrent use, return when ctx ends, and never lose a
// write that it has acknowledged. Any error means that the outcome is unknown: the
// write may have been applied, or may be applied later.
//
// A Store that finds itself set up to lose writes wraps [ErrNotDurable]. It may
// also implement [DefaultLeaseStore].
//
// A namespace is 1 to 128 bytes of printable UTF-8, and is compared byte for byte.
type Store interface {
	// Now reads the store's clock.
	Now(ctx context.Context) (time.Time, error)

	// Layout returns the text that Pin stored, or "" if there is none.
	Layout(ctx context.Context, namespace string) (string, error)

	// Pin stores layout unless the namespace already has one.
	Pin(ctx context.Context, namespace, layout string) error

	// List returns the namespace's records in any order.
	List(ctx context.Context, namespace string) ([]Record, error)

	// Get returns a worker's record, if there is one.
	Get(ctx context.Context, namespace string, worker int) (r Record, found bool, err error)

	// Create stores r unless its worker already has a record.
	Create(ctx context.Context, namespace string, r Record) error

	// Swap atomically replaces the worker's record with next if the record exists
	// and has the Owner and Until of old. It must not report a swap that it did not
	// make; it may deny one that it did, as a client that retries by itself will.
	Swap(ctx context.Context, namespace string, old, next Record) (swapped bool, err error)
}

// A DefaultLeaseStore is a Store for which 30 seconds is the wrong default lease.
type DefaultLeaseStore interface {
	Store
	DefaultLease() time.Duration
}

// A Record is the stored state of one worker. Records are never deleted.
type Record struct {
	// Worker has the datacenter in its high bits.
	Worker int `json:"worker"`

	// Owner is a random token, new for each claim, or "" if the worker is free.
	Owner string `json:"owner"`

	// Until is a tick. It is both the lease's expiry and a high-water mark: no ID
	// of this worker has a later one.
	Until int64 `json:"until"`

	// The rest tells operators about the last owner, and grants nothing. A store
	// keeps the times to the millisecond.
	Host    string    `json:"host,omitzero"`
	PID     int       `json:"pid,omitzero"`
	Claimed time.Time `json:"claimed,omitzero"`
	Renewed time.Time `json:"renewed,omitzero"`
}

// check refuses a record that no generator can have written.
func (r Record) check() error {
	if r.Until < 0 || r.Until > 1<<53 {
		return fmt.Errorf("the record of worker %d is damaged: it ends at tick %d", r.Worker, r.Until)
	}
	return nil
}

func byWorker(a, b Record) int { return cmp.Compare(a.Worker, b.Worker) }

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
func (s namespaceStore) get(ctx context.Context, worker int) (Record, bool, error) {
	r, found, err := s.store.Get(ctx, s.namespace, worker)
	switch {
	case err != nil:
		return Record{}, false, fmt.Errorf("read the record of worker %d: %w", worker, err)
	case !found:
		return Record{Worker: worker}, false, nil
	}
	return r, true, r.check()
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
