package core_test

import (
	"bytes"
	"database/sql"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	testdb.Main(m)
}

// must is used as must(f())(t).
func must[T any](v T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return v
	}
}

// spawn is WaitGroup.Go, which Go 1.24 lacks.
func spawn(wg *sync.WaitGroup, f func()) {
	wg.Add(1)
	go func() { //nolint:modernize // These tests also run on Go 1.24.
		defer wg.Done()
		f()
	}()
}

func errOf[T any](_ T, err error) error { return err }

// opened is must for a generator, which it closes after the test.
func opened(g *segment.Generator, err error) func(testing.TB) *segment.Generator {
	return func(tb testing.TB) *segment.Generator {
		tb.Helper()
		must(g, err)(tb)
		tb.Cleanup(func() { g.Close() })
		return g
	}
}

func open(t *testing.T, store segment.Store, name string, opts ...segment.Option) *segment.Generator {
	t.Helper()
	return opened(segment.OpenStore(t.Context(), store, name, opts...))(t)
}

func next(t *testing.T, g *segment.Generator) sqltype.ID {
	t.Helper()
	return must(g.Next(t.Context()))(t)
}

func fill(t *testing.T, g *segment.Generator, n int) []sqltype.ID {
	t.Helper()
	ids := make([]sqltype.ID, n)
	return must(ids, g.Fill(t.Context(), ids))(t)
}

// drain takes IDs until the first error.
func drain(t *testing.T, g *segment.Generator) (ids []sqltype.ID, err error) {
	t.Helper()
	for range 1_000_000 {
		id, err := g.Next(t.Context())
		if err != nil {
			return ids, err
		}
		ids = append(ids, id)
	}
	t.Fatal("the generator never failed")
	return nil, nil
}

// wantErr checks that err wraps target, unless that is nil, and has the words.
func wantErr(t *testing.T, err, target error, words ...string) {
	t.Helper()
	if err == nil || target != nil && !errors.Is(err, target) {
		t.Fatalf("got %v, want %v %q", err, target, words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not say %q", err, word)
		}
	}
}

func wantIncreasing(t *testing.T, ids []sqltype.ID) {
	t.Helper()
	for i := 1; i < len(ids); i++ {
		if ids[i] <= ids[i-1] {
			t.Fatalf("%d follows %d", ids[i], ids[i-1])
		}
	}
}

func newSQLStore(t *testing.T, d testdb.Database, opts ...segment.Option) segment.Store {
	t.Helper()
	return must(segment.NewSQLStore(d.Open(t), opts...))(t)
}

func newMemoryStore(t *testing.T) segment.Store {
	t.Helper()
	return newSQLStore(t, testdb.Database{Kind: testdb.SQLite, DSN: ":memory:"})
}

// mastersOf gives each store its index as its remainder.
func mastersOf(stores ...segment.Store) (masters []segment.Master) {
	for i, store := range stores {
		masters = append(masters, segment.Master{Store: store, Remainder: int64(i)})
	}
	return masters
}

// eachStore runs f on an empty store of every kind.
func eachStore(t *testing.T, f func(*testing.T, segment.Store)) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) { f(t, newSQLStore(t, d)) })
	t.Run("memory", func(t *testing.T) { f(t, newMemoryStore(t)) })
	t.Run("redis", func(t *testing.T) {
		client := redis.NewClient(&redis.Options{Addr: testdb.StartRedis(t).Addr})
		t.Cleanup(func() { client.Close() })
		f(t, must(redisstore.New(client))(t))
	})
}

// A journal collects what a generator logs.
type journal struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (j *journal) Write(p []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(p)
}

func (j *journal) option() segment.Option {
	return segment.WithLogger(slog.New(slog.NewTextHandler(j, nil)))
}

func (j *journal) lines() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.FieldsFunc(j.text.String(), func(r rune) bool { return r == '\n' })
}

// want checks that there is one line for each of the messages, and no other.
func (j *journal) want(t *testing.T, messages ...string) {
	t.Helper()
	lines := j.lines()
	ok := len(lines) == len(messages)
	for i := 0; ok && i < len(lines); i++ {
		ok = strings.Contains(lines[i], `msg="firn: `+messages[i])
	}
	if !ok {
		t.Errorf("logged %q, want %q", lines, messages)
	}
}

// openMemory returns an in-memory SQLite database. The driver is registered, so
// there is no error.
func openMemory() *sql.DB {
	db, _ := sql.Open("sqlite3", ":memory:")
	return db
}
