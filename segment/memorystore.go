package segment

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/firnid/firn/internal/sqldb"
)

// memoryStore stands in for the table of an in-memory SQLite database.
type memoryStore struct {
	mu       sync.Mutex
	counters map[string]Counter
}

// inMemory returns the stand-in for t. It starts from t's rows, which a database
// that was loaded from a dump will have.
func inMemory(ctx context.Context, t *sqlTable) (Store, error) {
	rows, err := t.List(ctx)
	if err != nil {
		return nil, err
	}
	s := sqldb.Shared(t.db, t.table, func() *memoryStore { return &memoryStore{counters: map[string]Counter{}} })
	for _, c := range rows {
		_ = s.Create(ctx, c) // Neither call can fail.
		_, _ = s.Advance(ctx, c.Name, c.Last, 0)
	}
	return s, nil
}

func (s *memoryStore) Get(ctx context.Context, name string) (Counter, error) {
	return s.Advance(ctx, name, 0, 0)
}

func (s *memoryStore) List(context.Context) ([]Counter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return byName(slices.Collect(maps.Values(s.counters))), nil
}

func (s *memoryStore) Create(_ context.Context, c Counter) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, ok := s.counters[c.Name]; !ok {
		s.counters[c.Name] = c
	}
	return nil
}

func (s *memoryStore) Advance(_ context.Context, name string, floor, n int64) (Counter, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c, ok := s.counters[name]
	if !ok {
		return c, ErrNotFound
	}
	if c.Last = max(c.Last, floor); c.Last > math.MaxInt64-n {
		return c, ErrExhausted
	}
	c.Last += n
	s.counters[name] = c
	return c, nil
}

func byName(counters []Counter) []Counter {
	slices.SortFunc(counters, func(a, b Counter) int { return strings.Compare(a.Name, b.Name) })
	return counters
}
