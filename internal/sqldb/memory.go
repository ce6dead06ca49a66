package sqldb

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"weak"
)

// InMemory reports whether the database is SQLite's and has no file. Its records must
// stay in the process: a background query would take the only connection that has
// the user's tables.
func (db *DB) InMemory() bool { return db.memory != nil }

// Shared returns the one T that stands in for table t of an in-memory database,
// whichever pool leads there. The T must not refer to db or its pool.
func Shared[T any](db *DB, t Table, create func() T) T {
	key := sharedKey{strings.TrimPrefix(strings.ToLower(string(t)), "main."), reflect.TypeFor[T]()}
	value, _ := db.memory.shared.LoadOrStore(key, create())
	return value.(T)
}

type sharedKey struct {
	table string
	kind  reflect.Type
}

// memory holds Firn's records for one in-memory database.
type memory struct{ shared sync.Map }

// Pools that share a database's cache recognize it by a tag in max_page_count. That
// setting belongs to the database but is not part of its content, and at these values
// it limits nothing. SQLite's defaults lie just below and far above the tags.
const firstTag, endTag = 1 << 30, 1<<31 - 1

var memories = struct {
	sync.Mutex
	byTag   map[int64]weak.Pointer[memory]
	nextTag int64

	// A database can outlive the pools that Firn has seen, and nothing tells when it
	// is gone. So the records of the last few stay after their pools are collected.
	retained     [64]*memory
	nextRetained int
}{byTag: map[int64]weak.Pointer[memory]{}, nextTag: firstTag}

var errForgotten = errors.New("the records of this in-memory database were freed with the pool that used them; keep that *sql.DB open")

// findMemory gives a pool one memory, even if its connections are private databases.
func (tx Tx) findMemory(ctx context.Context) (*memory, error) {
	memories.Lock()
	defer memories.Unlock()
	if m := tx.db.state.memory; m != nil {
		return m, nil
	}
	tag, err := tx.pragma(ctx, "max_page_count")
	if err != nil {
		return nil, err
	}
	m := memories.byTag[tag].Value()
	switch {
	case m != nil:
	case firstTag <= tag && tag < endTag:
		return nil, errForgotten
	case tag >= firstTag-1: // A user's own limit stays, and serves as the tag.
		tag = memories.nextTag
		memories.nextTag++
		if err := tx.execAll(ctx, fmt.Sprint("PRAGMA max_page_count = ", tag)); err != nil {
			return nil, err
		}
		fallthrough
	default:
		m = new(memory)
		memories.byTag[tag] = weak.Make(m)
		runtime.AddCleanup(m, forgetMemory, tag)
	}
	tx.db.state.memory = m
	return m, nil
}

func forgetMemory(tag int64) {
	memories.Lock()
	defer memories.Unlock()
	if memories.byTag[tag].Value() == nil {
		delete(memories.byTag, tag)
	}
}

func (s *poolState) retainMemory() {
	memories.Lock()
	defer memories.Unlock()
	if s.memory != nil {
		memories.retained[memories.nextRetained] = s.memory
		memories.nextRetained = (memories.nextRetained + 1) % len(memories.retained)
	}
}
