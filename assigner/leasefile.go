package assigner

// SQLite has one writer at a time, and a program that expects no second one fails when it
// meets a renewal. So on a SQLite file a lease has two records, and IDs stay inside both:
//
//   - The long record is in the application's file, and follows lease.go. It ends an hour or
//     more after the lease, so it is seldom written. It alone keeps IDs unique.
//   - The short record is in a lease file beside that, and takes the renewals. It names the
//     long record that it belongs to, by that one's Owner and Until.
//
// The short record only frees a crashed owner's worker early. A claimant releases it, which
// stops the renewals, then replaces the long record, and starts above the short one.
//
// An owner whose renewal fails there, for any reason, first moves its long record. That voids
// every earlier short record, and any claim that is under way. So a lease file that is lost or
// cannot be written repeats nothing: a crash then strands a worker until its long record ends.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/snowflake"
)

// A leaseFile is the Store of one generator on a SQLite file. Only the renewer calls
// its Store methods.
type leaseFile struct {
	Store        // the application's file
	file  Store  // the lease file
	key   string // the namespace there, which outlives a database with another layout
	tick  time.Duration
	idle  func() bool // whether the application holds no connection

	// A long record reaches past the lease by as long as that has been held, within these limits.
	minExtra, maxExtra time.Duration

	long   Record // this generator's; Until is zero until that is confirmed
	extra  int64  // how far it reached past the lease when it was written
	filed  bool   // it may have a short record
	failed bool   // the last attempt to move it did
	stuck  Record // another's short record that could not be released, and so counts as lost

	due     atomic.Bool        // half of extra is gone
	waiting chan chan struct{} // a caller who keeps the application still, until this is closed
}

// withLeaseFile returns store, with its lease file if it has one.
func withLeaseFile(store Store, namespace string, layout snowflake.Layout) Store {
	s, ok := store.(*sqlStore)
	if !ok || !s.db.OnFile() {
		return store
	}
	return newLeaseFile(s, s.beside(), s.workers+namespace, layout, s.db.Idle)
}

func newLeaseFile(main, file Store, name string, layout snowflake.Layout, idle func() bool) *leaseFile {
	return &leaseFile{
		Store: main, file: file, key: digest(name + " " + layout.String()), tick: layout.Tick,
		minExtra: time.Hour, maxExtra: 24 * time.Hour, idle: idle, waiting: make(chan chan struct{}, 1),
	}
}

// shortOf returns r as the short record that belongs to long.
func shortOf(long, r Record) Record {
	if r.Owner != "" {
		r.Owner = fmt.Sprint(long.Owner, " ", long.Until)
	}
	return r
}

// current returns the record that counts, and whether it is the short one. A short record that
// ends after the long one shows that the application's file lost rows, and protects their spans.
func (f *leaseFile) current(long, short Record) (r Record, isShort bool) {
	if short == f.stuck || short.Until <= long.Until && (long.Owner == "" || short.Owner != shortOf(long, long).Owner) {
		return long, false
	}
	short.Owner, _, _ = strings.Cut(short.Owner, " ")
	return short, true
}

// read returns a worker's two records. The long one comes first, so that a swap of it
// fails if its owner has made another short record since.
func (f *leaseFile) read(ctx context.Context, namespace string, worker int) (long, short Record, err error) {
	if long, err = (namespaceStore{f.Store, namespace}).get(ctx, worker); err == nil {
		short, _ = namespaceStore{f.file, f.key}.get(ctx, worker) // One that cannot be read is lost.
	}
	short.Worker = worker
	return long, short, err
}

func (f *leaseFile) Get(ctx context.Context, namespace string, worker int) (Record, bool, error) {
	long, short, err := f.read(ctx, namespace, worker)
	r, _ := f.current(long, short)
	return r, err == nil, err
}

func (f *leaseFile) List(ctx context.Context, namespace string) ([]Record, error) {
	longs, err := f.Store.List(ctx, namespace)
	shorts, _ := namespaceStore{f.file, f.key}.list(ctx)
	records := map[int]Record{}
	for _, long := range longs {
		records[long.Worker] = long
	}
	for _, short := range shorts {
		if r, isShort := f.current(records[short.Worker], short); isShort {
			records[short.Worker] = r
		}
	}
	return slices.Collect(maps.Values(records)), err
}

func (f *leaseFile) Swap(ctx context.Context, namespace string, old, next Record) (swapped bool, err error) {
	var callerWaits bool
	select {
	case done := <-f.waiting:
		defer close(done)
		callerWaits = true
	default:
	}
	ours := old.Owner != "" && old.Owner == f.long.Owner
	left := f.long.Until - next.Until
	moveNow := left < 0 || !f.failed && (callerWaits || left < f.extra/4 && f.idle())
	f.failed = false
	if ours && next.Owner == old.Owner && !moveNow && f.renew(ctx, old, next) {
		f.due.Store(left < f.extra/2)
		return true, nil
	}
	swapped, err = f.swapBoth(ctx, namespace, old, next, ours)
	f.failed = err != nil
	return swapped, err
}

// renew leaves the application's file alone.
func (f *leaseFile) renew(ctx context.Context, old, next Record) bool {
	if !f.filed { // No other process can then end the lease early.
		return true
	}
	swapped, err := f.file.Swap(ctx, f.key, shortOf(f.long, old), shortOf(f.long, next))
	return swapped && err == nil
}

// swapBoth claims, releases, or moves the long record.
func (f *leaseFile) swapBoth(ctx context.Context, namespace string, old, next Record, ours bool) (bool, error) {
	long, short, err := f.read(ctx, namespace, old.Worker)
	r, isShort := f.current(long, short)
	if err != nil || r.Owner != old.Owner || r.Until != old.Until && !ours {
		return false, err
	}
	if isShort && !ours && short.Owner != "" {
		released := Record{Worker: short.Worker, Until: short.Until}
		if swapped, err := f.file.Swap(ctx, f.key, short, released); !swapped || err != nil {
			if err != nil && ctx.Err() == nil {
				f.stuck = short
			}
			return false, err
		}
		short = released
	}

	stored, extra := next, int64(min(max(next.Renewed.Sub(next.Claimed), f.minExtra), f.maxExtra)/f.tick)
	if next.Owner != "" {
		stored.Until = max(next.Until+extra, long.Until+1)
	} else if long.Owner != old.Owner { // A release gives back only its own ticks.
		stored.Until = max(next.Until, long.Until)
	}
	if !ours {
		f.long = Record{Owner: next.Owner}
	}
	if swapped, _, err := (namespaceStore{f.Store, namespace}).createAndSwap(ctx, long, stored); !swapped || err != nil {
		return false, err
	}
	f.long, f.extra = stored, extra
	f.due.Store(false)
	if f.filed = ours && isShort && next.Owner == "" || f.file.Create(ctx, f.key, Record{Worker: old.Worker}) == nil; f.filed {
		// If this fails for a lease that goes on, so does the next renewal, which comes back here.
		if _, err := f.file.Swap(ctx, f.key, short, shortOf(stored, next)); err != nil && next.Owner == "" {
			return false, err
		}
	}
	return true, nil
}

// moveLongRecord lets the renewer write to the application's file while this caller waits, if
// the application is in no transaction. A program with one goroutine cannot begin one meanwhile.
func (g *Generator) moveLongRecord(ctx context.Context) {
	if !g.file.idle() || !g.file.due.Swap(false) {
		return
	}
	done := make(chan struct{})
	select {
	case g.file.waiting <- done:
		await.Wake(g.wake)
		g.sys.wait(ctx, done, grace)
	default:
	}
}
