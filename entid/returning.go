package entid

import (
	"context"
	"database/sql"
	"fmt"

	entsql "entgo.io/ent/dialect/sql"
)

// queryUpsert runs an upsert on PostgreSQL or SQLite. Ent gives the nth key that
// it returns to the nth row, but a skipped row returns none. So Ent gets a result
// with one key for each row instead.
func (c conn) queryUpsert(ctx context.Context, w *write, rows *entsql.Rows) error {
	query, err := w.keepKey("")
	if err != nil {
		return err
	}
	stored, err := c.queryKeys(ctx, query, w.args, rows)
	if err != nil {
		return err
	}
	if len(stored) != len(w.sent) {
		stored = match(w.sent, stored)
	}
	w.record(stored)
	rows.ColumnScanner = &keyRows{ColumnScanner: rows.ColumnScanner, column: w.Returning.Plain(), left: stored}
	return nil
}

// keyRows takes the place of a result that was read and closed.
type keyRows struct {
	entsql.ColumnScanner
	column string
	key    int64
	left   []int64
}

// Columns is called for a create of one row, and not for a bulk create. The first
// expects no key for a skipped row, and then returns sql.ErrNoRows.
func (r *keyRows) Columns() ([]string, error) {
	if len(r.left) == 1 && r.left[0] == standIn(0) {
		r.left = nil
	}
	return []string{r.column}, nil
}

func (r *keyRows) Next() bool {
	if len(r.left) == 0 {
		return false
	}
	r.key, r.left = r.left[0], r.left[1:]
	return true
}

func (r *keyRows) Scan(dest ...any) error {
	if len(dest) == 1 {
		switch dest := dest[0].(type) {
		case *int64:
			*dest = r.key
			return nil
		case sql.Scanner:
			return dest.Scan(r.key)
		}
	}
	return fmt.Errorf("entid: scan the key of an upsert: %w", errUnreadable)
}

func (r *keyRows) Err() error   { return nil }
func (r *keyRows) Close() error { return nil }
