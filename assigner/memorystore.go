package assigner

import (
	"context"
	"sync"
	"time"
)

// memoryStore is a Store for generators that all live in one process.
type memoryStore struct {
	mu      sync.Mutex
	layouts map[string]string
	records map[recordKey]Record
}

type recordKey struct {
	namespace string
	worker    int
}

func newMemoryStore() *memoryStore {
	return &memoryStore{layouts: map[string]string{}, records: map[recordKey]Record{}}
}

func (*memoryStore) Now(context.Context) (time.Time, error) { return time.Now().Round(0), nil }

func (s *memoryStore) Layout(_ context.Context, namespace string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.layouts[namespace], nil
}

func (s *memoryStore) Pin(_ context.Context, namespace, layout string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.layouts[namespace] == "" {
		s.layouts[namespace] = layout
	}
	return nil
}

func (s *memoryStore) List(_ context.Context, namespace string) (records []Record, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, r := range s.records {
		if key.namespace == namespace {
			records = append(records, r)
		}
	}
	return records, nil
}

func (s *memoryStore) Get(_ context.Context, namespace string, worker int) (Record, bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, found := s.records[recordKey{namespace, worker}]
	return r, found, nil
}

func (s *memoryStore) Create(_ context.Context, namespace string, r Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := recordKey{namespace, r.Worker}
	if _, found := s.records[key]; !found {
		s.records[key] = r
	}
	return nil
}

func (s *memoryStore) Swap(_ context.Context, namespace string, old, next Record) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := recordKey{namespace, old.Worker}
	if r, found := s.records[key]; !found || r.Owner != old.Owner || r.Until != old.Until {
		return false, nil
	}
	s.records[key] = next
	return true, nil
}
