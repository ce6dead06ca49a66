package assigner

// This file is the argument for uniqueness. A worker's record is changed by three
// writes, each a compare-and-swap on its Owner and Until:
//
//	claim    Owner = a new token, Until = x      grants (seen, x], where seen is the old Until
//	renew    Until = a larger x                  extends that to (seen, x]
//	release  Owner = "", Until = last tick used  gives back the rest, never going below seen
//
// Every tick that anyone may use is at or below Until, and each claim starts above
// it, so no two owners share a tick. A write that is late or replayed finds another
// Owner or Until and does nothing, or else takes a span that nobody will use. A
// write whose outcome is unknown grants nothing. No step depends on a clock.
//
// Package mint keeps IDs inside the span, and Generator.Close stops minting before
// the release.

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
)

var (
	errTaken = errors.New("another process claimed the worker first")
	errLost  = errors.New("the lease is lost")
)

// A lease is a claim that the store has confirmed.
type lease struct {
	namespaceStore
	seen   int64
	record Record // as the store last confirmed it
}

// claim replaces the record old with next, under a new token.
func claim(ctx context.Context, l namespaceStore, old, next Record) (*lease, error) {
	if old.Until == 0 {
		// A missing record is created free and then claimed like any other. Whose
		// insert won does not matter, and some stores cannot tell.
		if err := l.store.Create(ctx, l.namespace, Record{Worker: old.Worker}); err != nil {
			return nil, fmt.Errorf("create the record of worker %d: %w", old.Worker, err)
		}
	}
	next.Owner, next.Until = rand.Text(), max(next.Until, old.Until+1)
	swapped, err := l.store.Swap(ctx, l.namespace, old, next)
	if err != nil {
		return nil, fmt.Errorf("claim worker %d: %w", old.Worker, err)
	}
	if !swapped {
		// The store's client may have sent the swap twice and seen only the refusal.
		current, _, err := l.get(ctx, old.Worker)
		if err != nil {
			return nil, err
		}
		if current.Owner != next.Owner {
			return nil, errTaken
		}
	}
	return &lease{namespaceStore: l, seen: old.Until, record: next}, nil
}

// span is what the lease allows its owner to mint.
func (l *lease) span() mint.Span {
	return mint.Span{Worker: l.record.Worker, After: l.seen, Until: l.record.Until}
}

// renew extends the lease to at least until.
func (l *lease) renew(ctx context.Context, until int64, now time.Time) error {
	return l.update(ctx, "renew", func(r *Record) { r.Until, r.Renewed = max(until, r.Until+1), now })
}

// release frees the worker. Its owner must have stopped minting at lastTick.
func (l *lease) release(ctx context.Context, lastTick int64) error {
	return l.update(ctx, "release", func(r *Record) { r.Owner, r.Until = "", max(l.seen, lastTick) })
}

// update changes the record while this lease owns it, and returns errLost if not.
func (l *lease) update(ctx context.Context, verb string, change func(*Record)) error {
	for range 3 {
		next := l.record
		change(&next)
		swapped, err := l.store.Swap(ctx, l.namespace, l.record, next)
		if err != nil {
			return fmt.Errorf("%s worker %d: %w", verb, next.Worker, err)
		}
		if swapped {
			l.record = next
			return nil
		}

		// Either the lease is lost, or an earlier write of ours went through unseen.
		current, found, err := l.get(ctx, next.Worker)
		switch {
		case err != nil:
			return err
		case !found:
			return fmt.Errorf("%w: the record of worker %d was deleted, which can repeat IDs", errLost, next.Worker)
		case current.Owner != l.record.Owner && current.Until < l.record.Until:
			return fmt.Errorf("%w: the record of worker %d went back, as after a restore, which can repeat IDs", errLost, next.Worker)
		case current.Owner != l.record.Owner:
			return fmt.Errorf("%w: worker %d was last claimed by process %d on %q", errLost, next.Worker, current.PID, current.Host)
		}
		l.record = current
	}
	return fmt.Errorf("%s worker %d: the store keeps refusing a swap that matches its record", verb, l.record.Worker)
}
