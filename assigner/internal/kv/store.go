// Package kv makes an assigner.Store of anything that can replace a value on the
// condition that it has not changed.
package kv

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/internal/await"
)

// A Key names a value. Its Name is "layout" or a worker's number.
type Key struct{ Namespace, Name string }

// An Item is a value as it was read.
type Item struct {
	Value   string
	Version int32 // for a Backend that counts writes; the others compare Value
}

// A Backend keeps text by key. It is bound by the rules of [assigner.Store].
type Backend interface {
	Now(ctx context.Context) (time.Time, error)

	// Read returns the latest item, never a cached one.
	Read(ctx context.Context, key Key) (item Item, found bool, err error)

	// ReadAll returns a namespace's values by name.
	ReadAll(ctx context.Context, namespace string) (map[string]string, error)

	// Insert stores value unless the key has one.
	Insert(ctx context.Context, key Key, value string) error

	// Replace stores value if the key still has the item old.
	Replace(ctx context.Context, key Key, old Item, value string) (replaced bool, err error)
}

// ReadEach is ReadAll for a backend that lists only names. It overlaps the reads,
// since a thousand round trips in a row can outlast a claim.
func ReadEach(ctx context.Context, read func(context.Context, Key) (Item, bool, error), namespace string, names []string) (map[string]string, error) {
	const readers = 16
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var mu sync.Mutex
	values := make(map[string]string, len(names))
	_ = await.Each(readers, func(i int) error { // The first error is the context's cause.
		for ; i < len(names) && ctx.Err() == nil; i += readers {
			if item, found, err := read(ctx, Key{namespace, names[i]}); err != nil {
				fail(err)
			} else if found {
				mu.Lock()
				values[names[i]] = item.Value
				mu.Unlock()
			}
		}
		return nil
	})
	return values, context.Cause(ctx)
}

// NewStore returns the store that keeps its layouts and records in b.
func NewStore(b Backend) assigner.Store { return store{b} }

type store struct{ backend Backend }

func layoutKey(namespace string) Key { return Key{namespace, "layout"} }

func workerKey(namespace string, worker int) Key { return Key{namespace, strconv.Itoa(worker)} }

func (s store) Now(ctx context.Context) (time.Time, error) { return s.backend.Now(ctx) }

func (s store) Layout(ctx context.Context, namespace string) (string, error) {
	item, _, err := s.backend.Read(ctx, layoutKey(namespace))
	return item.Value, err
}

func (s store) Pin(ctx context.Context, namespace, layout string) error {
	return s.backend.Insert(ctx, layoutKey(namespace), layout)
}

func (s store) List(ctx context.Context, namespace string) ([]assigner.Record, error) {
	values, err := s.backend.ReadAll(ctx, namespace)
	if err != nil {
		return nil, err
	}
	records := make([]assigner.Record, 0, len(values))
	for name, value := range values {
		worker, err := strconv.Atoi(name)
		if err != nil || workerKey(namespace, worker).Name != name {
			continue // the layout, or nothing that Get would read
		}
		r, err := decode(namespace, worker, value)
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	return records, nil
}

func (s store) Get(ctx context.Context, namespace string, worker int) (assigner.Record, bool, error) {
	r, _, found, err := s.read(ctx, namespace, worker)
	return r, found, err
}

func (s store) Create(ctx context.Context, namespace string, r assigner.Record) error {
	value, err := encode(r)
	if err != nil {
		return err
	}
	return s.backend.Insert(ctx, workerKey(namespace, r.Worker), value)
}

// Swap compares here, and has the backend confirm that nothing changed meanwhile.
func (s store) Swap(ctx context.Context, namespace string, old, next assigner.Record) (bool, error) {
	value, err := encode(next)
	if err != nil {
		return false, err
	}
	current, item, found, err := s.read(ctx, namespace, old.Worker)
	if !found || current.Owner != old.Owner || current.Until != old.Until {
		return false, err
	}
	return s.backend.Replace(ctx, workerKey(namespace, old.Worker), item, value)
}

func (s store) read(ctx context.Context, namespace string, worker int) (r assigner.Record, item Item, found bool, err error) {
	if item, found, err = s.backend.Read(ctx, workerKey(namespace, worker)); err != nil || !found {
		return r, item, false, err
	}
	r, err = decode(namespace, worker, item.Value)
	return r, item, err == nil, err
}
