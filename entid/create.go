package entid

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"entgo.io/ent"
)

// A create is the context of one new row. Through it the hook tells the driver
// whose key is being inserted, and the driver tells the hook what was stored.
//
// In a bulk create, Ent passes the driver only the context of the last row.
type create struct {
	context.Context
	schema   *schemaHook
	mutation ent.Mutation           // nil if the key is not Firn's
	upsert   atomic.Pointer[upsert] // the latest, set by the driver

	// Each row of a bulk create allocates one of these, so the rest share a word.
	used    atomic.Bool // see mutator
	filled  bool        // whether the hook set the key
	wasZero bool        // whether the key was zero until then, and not the mixin's default
	ended   bool        // whether a later hook of Firn's has corrected it
}

type createKey struct{}

// Value implements [context.Context].
func (c *create) Value(key any) any {
	if key == (createKey{}) {
		return c
	}
	return c.Context.Value(key)
}

// createOf returns nil outside the hook.
func createOf(ctx context.Context) *create {
	c, _ := ctx.Value(createKey{}).(*create)
	return c
}

// ignored returns a context whose statements a driver further in leaves alone.
func ignored(ctx context.Context) context.Context { return &create{Context: ctx} }

// key returns the key that the row has now; a later hook may have set another.
func (c *create) key() int64 {
	key, _ := c.schema.key.get(c.mutation)
	return key
}

// isOutside reports whether a statement of builder has c only because c's hook is
// creating a row of another schema.
func (c *create) isOutside(builder string) bool {
	return strings.HasSuffix(builder, createFile) && builder != c.schema.builderFile
}

// isInsertedBy reports whether c is not nil, and a statement's args hold its key.
func (c *create) isInsertedBy(args []any) bool {
	if c == nil {
		return false
	}
	key := c.key()
	for _, arg := range slices.Backward(args) { // Its row is the last.
		if n, ok := numberIn(arg); ok && n == key {
			return true
		}
	}
	return false
}

// end leaves the builder and the entity no new key that is in no row.
func (c *create) end(value ent.Value, err error) {
	if c.mutation == nil {
		return
	}
	s := c.schema
	stored, conflicted := c.takeConflict(err == nil)
	switch {
	case !c.filled:
	case err != nil && c.wasZero:
		s.key.set(c.mutation, 0)
	case err != nil:
		s.key.set(c.mutation, s.unfilled)
	case conflicted:
		s.key.set(c.mutation, stored)
		if row := reflect.ValueOf(value); reflect.TypeOf(value) == s.structType && value != nil && !row.IsNil() {
			setNumber(row.Elem().FieldByIndex(s.keyField), stored)
		}
	}
}

// takeConflict returns, once, the stored key of a row that did not take its own.
func (c *create) takeConflict(succeeded bool) (stored int64, found bool) {
	if c.ended {
		return 0, false
	}
	c.ended = true
	conflicts := &c.schema.conflicts
	switch u := c.upsert.Load(); {
	case u == nil || !succeeded:
	case !u.single && u.sent[len(u.sent)-1] == c.key():
		conflicts.add(u)
	case u.single && u.reported[0] == c.key(): // Ent gave it the stored key, which a bulk upsert may have sent too.
		return 0, false
	}
	if conflicts.count.Load() == 0 {
		return 0, false
	}
	return conflicts.take(c.key())
}

// conflicts passes the results of a bulk upsert from the hook of its last row to
// the hooks of the others, which are further up the stack and share no context.
type conflicts struct {
	count  atomic.Int64 // len(stored), so that a plain create takes no lock
	mu     sync.Mutex
	stored map[int64]int64 // by the key that was sent; zero if the database did not say
}

func (c *conflicts) add(u *upsert) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for row, sent := range u.sent {
		stored, _ := u.storedKey(row)
		if stored == sent {
			continue
		}
		if c.stored == nil {
			c.stored = make(map[int64]int64, len(u.sent)-row)
		}
		c.stored[sent] = stored
	}
	c.count.Store(int64(len(c.stored)))
}

func (c *conflicts) take(sent int64) (stored int64, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	stored, found = c.stored[sent]
	if delete(c.stored, sent); len(c.stored) == 0 {
		c.stored = nil
	}
	c.count.Store(int64(len(c.stored)))
	return stored, found
}
