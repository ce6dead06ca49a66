package assigner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/firnid/firn/internal/sqldb"
)

// A Store keeps the layout and the worker records of each namespace. It holds no
// protocol logic. Package storetest checks an implementation.
//
// A Store must be safe for concurrent use, and return when ctx ends. Any error means
// that the outcome is unknown: the write may have been applied, or may be applied later.
// Unless it is a [FailoverStore], it must never lose a write that it has acknowledged.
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

// A FailoverStore is a Store that can tell its servers apart, and so may lose its latest
// writes in a failover or a restore. Generators then keep new IDs above a fence, beyond
// all that can have been lost. They store the fence as a record, in a namespace that
// starts with a space.
//
// The SQL and Redis stores are FailoverStores. A wrapper must pass this method on.
type FailoverStore interface {
	Store

	// SwapAndIdentify is Swap, and generators call it instead. If it reports a swap, it
	// also describes the server that made it. Read that with the write or after it, on
	// the same connection.
	SwapAndIdentify(ctx context.Context, namespace string, old, next Record) (swapped bool, server Server, err error)
}

// A Server describes the server that made a write.
type Server struct {
	// ID must change whenever writes may have been lost, and is the same for all
	// processes. A needless change only makes timestamps early for about one lease.
	// It is "" if the server cannot tell.
	ID string

	// Now is the store's clock, read with the write or after it.
	Now time.Time

	// Started is when the server started or its table was created, or a little later, if
	// all earlier data can have been lost then. Otherwise it is zero.
	Started time.Time

	birth sqldb.Birth // where it is known, it decides in place of ID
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

func newRecord(worker int, until int64, host string, now time.Time) Record {
	return Record{Worker: worker, Until: until, Host: host, PID: os.Getpid(), Claimed: now, Renewed: now}
}

// check refuses a record that no generator can have written.
func (r Record) check() error {
	if r.Until < 0 || r.Until > 1<<53 {
		return fmt.Errorf("the record of worker %d is damaged: it ends at tick %d", r.Worker, r.Until)
	}
	return nil
}

func byWorker(a, b Record) int { return cmp.Compare(a.Worker, b.Worker) }
