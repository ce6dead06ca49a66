package segment_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/firnid/firn/segment"
)

// A fakeStore is a segment.Jumper in memory: one server, which can lose writes.
type fakeStore struct {
	mu       sync.Mutex
	identity string
	records  map[string]record
}

type record struct {
	segment.Counter
	server         string
	jump, dayJumps int64
}

func newFakeStore() *fakeStore {
	return &fakeStore{identity: rand.Text(), records: map[string]record{}}
}

// Replica returns another server with a copy of the data.
func (s *fakeStore) Replica() *fakeStore {
	replica := newFakeStore()
	replica.Restore(s)
	return replica
}

// Restore replaces the data with a copy of backup's. The identity stays.
func (s *fakeStore) Restore(backup *fakeStore) {
	backup.mu.Lock()
	records := maps.Clone(backup.records)
	backup.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.records = records
}

func (s *fakeStore) Get(ctx context.Context, name string) (segment.Counter, error) {
	return s.Advance(ctx, name, 0, 0)
}

func (s *fakeStore) List(context.Context) (counters []segment.Counter, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.records)) {
		counters = append(counters, s.records[name].Counter)
	}
	return counters, nil
}

func (s *fakeStore) Create(_ context.Context, c segment.Counter) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, taken := s.records[c.Name]; !taken {
		s.records[c.Name] = record{Counter: c}
	}
	return nil
}

func (s *fakeStore) Advance(_ context.Context, name string, floor, n int64) (segment.Counter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.add(s.records[name], floor, n, 0)
}

func (s *fakeStore) AdvanceOrJump(_ context.Context, r segment.Request) (g segment.Grant, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rec := s.records[r.Name]
	g = segment.Grant{Server: s.identity, Jump: max(rec.jump, r.Jump)}
	if rec.Last < r.Day {
		g.Skipped, rec.dayJumps = rec.dayJumps*min(g.Jump, r.MaxDayJump), 0
	}
	if cmp.Or(rec.server, r.Server, s.identity) != s.identity {
		g.Skipped += min(g.Jump, r.MaxJump)
		if r.Day > 0 {
			rec.dayJumps = min(rec.dayJumps+1, segment.MaxDayJumps)
		}
	}
	rec.server, rec.jump = g.Server, g.Jump
	g.Counter, err = s.add(rec, r.Floor, r.N, g.Skipped)
	return g, err
}

func (s *fakeStore) add(rec record, floor, n, skipped int64) (segment.Counter, error) {
	switch rec.Last = max(rec.Last, floor); {
	case rec.Name == "":
		return segment.Counter{}, segment.ErrNotFound
	case rec.Last > math.MaxInt64-n-skipped:
		return segment.Counter{}, segment.ErrExhausted
	}
	rec.Last += n + skipped
	s.records[rec.Name] = rec
	return rec.Counter, nil
}
