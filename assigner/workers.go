package assigner

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/firnid/firn/snowflake"
)

// A Roster is what a store knows about a namespace.
type Roster struct {
	Layout  snowflake.Layout // the zero Layout if the namespace was never opened
	Now     time.Time        // by the store's clock
	Workers []Worker         // all that were ever leased, in order

	// The range for a generator without [WithWorkers], in each datacenter.
	FirstWorker, LastWorker int
}

// A Worker is a worker and its last owner.
type Worker struct {
	Datacenter, Worker int
	State              WorkerState
	Host               string
	PID                int
	Claimed, Renewed   time.Time
	Until              time.Time // no ID of this worker is as late as this

	// OwnRange is the owner's [WithWorkers], such as "512-1023", if that left out part of
	// the Roster's range. Writers with fixed workers may be using that part.
	OwnRange string
}

// rangeMark puts OwnRange at the end of [Record.Host], since a record has no field for it.
const rangeMark = " workers="

func hostField(ownRange string) string {
	host, _ := os.Hostname() // It is only for operators to read.
	if host = strings.ToValidUTF8(host, "?"); ownRange == "" {
		return host
	}
	return fmt.Sprintf("%.200s%s%s", host, rangeMark, ownRange)
}

// WorkerState says whether a worker can be claimed.
type WorkerState string

// The states of a worker.
const (
	Held      WorkerState = "held"
	Expired   WorkerState = "expired" // its owner stopped renewing without Close
	Released  WorkerState = "released"
	Permanent WorkerState = "permanent" // held to the layout's end, by [InstallFunction]
)

// Workers lists a namespace's workers and who holds them. It takes the options
// that [Open] does. It only reads, so missing tables are an error.
func Workers(ctx context.Context, db *sql.DB, opts ...Option) (Roster, error) {
	return onSQL(ctx, db, append([]Option{WithoutCreate()}, opts...), readRoster)
}

// StoreWorkers is [Workers] on any other store.
func StoreWorkers(ctx context.Context, store Store, opts ...Option) (Roster, error) {
	return onStore(ctx, store, opts, readRoster)
}

func readRoster(ctx context.Context, store Store, cfg config) (Roster, error) {
	s := namespaceStore{store, cfg.namespace}
	now, err := s.now(ctx)
	if err != nil {
		return Roster{}, err
	}
	p, found, err := s.pinned(ctx)
	if err != nil || !found {
		return Roster{Now: now.UTC()}, err
	}
	layout := p.layout()
	s.store = withLeaseFile(s.store, s.namespace, layout)
	records, err := s.list(ctx)
	if err != nil {
		return Roster{}, err
	}
	roster := Roster{Layout: layout, Now: now.UTC()}
	roster.FirstWorker, roster.LastWorker = p.workers()
	for _, r := range records {
		w := Worker{
			State: Held, PID: r.PID,
			Claimed: r.Claimed.UTC(), Renewed: r.Renewed.UTC(), Until: tickTime(layout, r.Until+1),
		}
		w.Host, w.OwnRange, _ = strings.Cut(r.Host, rangeMark)
		w.Datacenter, w.Worker = splitWorker(layout, r.Worker)
		switch {
		case r.Owner == "":
			w.State = Released
		case !now.Before(w.Until):
			w.State = Expired
		case w.Until.Equal(layout.End()):
			w.State = Permanent
		}
		roster.Workers = append(roster.Workers, w)
	}
	return roster, nil
}
