package assigner

// This file is the argument for uniqueness, and fence.go extends it to a store that
// loses writes. A worker's record is changed by three writes, each a compare-and-swap
// on its Owner and Until:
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

var errTaken = errors.New("another process claimed the worker first")

// A lease is a claim that the store has confirmed.
type lease struct {
	store  namespaceStore
	seen   int64
	record Record // as the store last confirmed it

	// The rest is for fence.go.
	server    Server // that confirmed the last write
	replaced  int64  // the lowest Until that a write may have replaced since applyFence
	forgotten int64  // the highest Until that the store confirmed to this process and then lost
	fence     int64  // no tick at or below it is granted
}

// claim replaces the record old with next, under a new token.
func claim(ctx context.Context, s namespaceStore, old, next Record) (*lease, error) {
	next.Owner, next.Until = rand.Text(), max(next.Until, old.Until)
	swapped, server, err := s.createAndSwap(ctx, old, next)
	if err != nil {
		return nil, fmt.Errorf("claim worker %d: %w", old.Worker, err)
	}
	l := &lease{store: s, seen: old.Until, record: next, server: server}
	if !swapped {
		// The store's client may have sent the swap twice and seen only the refusal.
		current, err := s.get(ctx, old.Worker)
		if err != nil {
			return nil, err
		}
		if current.Owner != next.Owner {
			return nil, errTaken
		}
		// Only a reported swap names its server. MySQL reports none that changes nothing.
		if err := l.renew(ctx, next.Until, next.Renewed.Add(time.Millisecond)); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// span is what the lease allows its owner to mint, once applyFence has seen the last write.
func (l *lease) span() mint.Span {
	return mint.Span{Worker: l.record.Worker, After: max(l.seen, l.fence), Until: l.record.Until}
}

// renew extends the lease to until, and no further.
func (l *lease) renew(ctx context.Context, until int64, now time.Time) error {
	return l.update(ctx, "renew", func(r *Record) { r.Until, r.Renewed = max(until, r.Until), now })
}

// release frees the worker. Its owner must have stopped minting at lastTick.
func (l *lease) release(ctx context.Context, lastTick int64) error {
	return l.update(ctx, "release", func(r *Record) { r.Owner, r.Until = "", max(l.seen, lastTick) })
}

// update changes the record while this lease owns it, and returns a lostError if not.
func (l *lease) update(ctx context.Context, verb string, change func(*Record)) error {
	for range 3 {
		next := l.record
		change(&next)
		l.replaced = min(l.replaced, l.record.Until)
		swapped, server, err := l.store.swap(ctx, l.record, next)
		if err != nil {
			return fmt.Errorf("%s worker %d: %w", verb, next.Worker, err)
		}
		if swapped {
			l.record, l.server = next, server
			return nil
		}

		// The lease is lost, an earlier write of ours went through unseen, or the store lost one.
		current, err := l.store.get(ctx, next.Worker)
		if err != nil {
			return err
		}
		if current.Until < l.record.Until {
			l.forgotten = max(l.forgotten, l.record.Until)
		}
		if current.Owner != l.record.Owner {
			return lostError{ours: l.record, current: current}
		}
		l.record = current
	}
	return fmt.Errorf("%s worker %d: the store keeps refusing a swap that matches its record", verb, l.record.Worker)
}
