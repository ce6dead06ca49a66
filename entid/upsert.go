package entid

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	entsql "entgo.io/ent/dialect/sql"
)

// ErrNotStored is returned when a bulk upsert has edges for a row that already
// existed, and the database does not say which row that is. Ent rolls the upsert
// back; in a transaction of your own, you do.
var ErrNotStored = errors.New("the row already exists under a key that the database did not report: upsert without edges, query the rows, then add the edges")

// Ent links a row's edges to whatever key the driver reports for it. Where the
// stored key is not known, the driver reports a stand-in: firstStandIn plus the
// row's index. It then replaces or refuses that number in the edge's statement.
//
// No generator issues these numbers, and they are far from round ones that a
// program might store.
const (
	firstStandIn int64 = -0x4669726e5c2e9d41
	maxRows            = 1 << 22

	// unfilledInteger is to an Integer key what sqltype.Unset is to a Key.
	unfilledInteger = firstStandIn - 1
)

// An upsert is what is known of a statement that has run.
type upsert struct {
	table, column string  // as the statement wrote them
	sent          []int64 // the key that each row was given
	reported      []int64 // for each row, its stored key or its stand-in; nil until known
	single        bool    // whether it was no bulk upsert, so Ent takes the reported key itself
}

// record returns the upsert that w was, and keeps it for the edges and the hook.
func (w *write) record(reported []int64) *upsert {
	u := &upsert{table: w.Table, column: string(w.Columns[w.column]), sent: w.sent, reported: reported, single: w.hooks.single}
	if w.create != nil {
		w.create.upsert.Store(u)
	}
	return u
}

// match returns the keys to report, given stored keys in no known order. A row whose
// new key is among them was inserted, and of the others nothing is known.
func match(sent, stored []int64) []int64 {
	slices.Sort(stored)
	reported := slices.Clone(sent)
	for row, key := range sent {
		if _, found := slices.BinarySearch(stored, key); !found {
			reported[row] = standIn(row)
		}
	}
	return reported
}

func standIn(row int) int64 { return firstStandIn + int64(row) }

// storedKey returns zero and false if the row's key is not known.
func (u *upsert) storedKey(row int) (int64, bool) {
	if row >= len(u.reported) || u.reported[row] == standIn(row) {
		return 0, false
	}
	return u.reported[row], true
}

// resolve returns args with a stored key for each stand-in, or nil if it has none.
func (c conn) resolve(ctx context.Context, args []any) (resolved []any, err error) {
	var u *upsert
	for i, arg := range args {
		key, ok := numberIn(arg)
		if !ok || key < unfilledInteger || key >= standIn(maxRows) {
			continue
		}
		if key == unfilledInteger { // Ent validates no row that it adds to an edge schema.
			return nil, errNeverFilled
		}
		if resolved == nil {
			resolved, u = slices.Clone(args), upsertOf(ctx)
		}
		if resolved[i], err = c.keyOfRow(ctx, u, int(key-firstStandIn)); err != nil {
			return nil, fmt.Errorf("entid: add the edges of a bulk upsert: %w", err)
		}
	}
	return resolved, nil
}

// upsertOf returns the upsert whose edges the running statement adds, or nil.
func upsertOf(ctx context.Context) *upsert {
	if c := createOf(ctx); c != nil && !c.isOutside(builderFile()) {
		return c.upsert.Load()
	}
	return nil
}

func (c conn) keyOfRow(ctx context.Context, u *upsert, row int) (int64, error) {
	if u == nil {
		return 0, ErrNotStored
	}
	if u.reported == nil {
		if err := c.lookUp(ctx, u); err != nil {
			return 0, err
		}
	}
	key, known := u.storedKey(row)
	if !known {
		return 0, ErrNotStored
	}
	return key, nil
}

// lookUp asks MySQL which keys a bulk upsert stored.
func (c conn) lookUp(ctx context.Context, u *upsert) error {
	args := make([]any, len(u.sent))
	for i, key := range u.sent {
		args[i] = key
	}
	query := "SELECT " + u.column + " FROM " + u.table + " WHERE " + u.column + " IN (?" + strings.Repeat(", ?", len(args)-1) + ")"
	stored, err := c.queryKeys(ctx, query, args, new(entsql.Rows))
	if err != nil {
		return fmt.Errorf("find the new rows of %s: %w", u.table, err)
	}
	u.reported = match(u.sent, stored)
	return nil
}

// queryKeys runs a statement whose result is one column of keys, and closes rows.
func (c conn) queryKeys(ctx context.Context, query string, args []any, rows *entsql.Rows) ([]int64, error) {
	if err := c.inner.Query(ignored(ctx), query, args, rows); err != nil {
		return nil, err
	}
	var (
		keys []int64
		key  int64
		err  error
	)
	for dest := []any{&key}; err == nil && rows.Next(); keys = append(keys, key) {
		err = rows.Scan(dest...)
	}
	return keys, errors.Join(err, rows.Err(), rows.Close())
}

// keepKey returns w's statement without what sql.ResolveWithNewValues does to the
// key, which is to replace the stored one with the new one.
func (w *write) keepKey(lastAssignment string) (string, error) {
	if len(w.sent) > maxRows {
		return "", w.wrap(fmt.Errorf("an upsert may have at most %d rows", maxRows))
	}
	query, err := w.Keep(w.column, lastAssignment)
	if err != nil {
		return "", w.wrap(fmt.Errorf("an upsert must not change a stored key, but %w", err))
	}
	return query, nil
}
