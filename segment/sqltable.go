package segment

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/firnid/firn/internal/sqldb"
)

// sqlTable is a Store in a table of a database that has answered.
type sqlTable struct {
	format
	db        *sqldb.DB
	mustExist bool
	foreign   bool // Leaf's or TinyID's
}

func (t *sqlTable) quoted() string { return t.db.QuoteTable(t.table) }

func (t *sqlTable) Get(ctx context.Context, name string) (c Counter, err error) {
	err = t.db.Read(ctx, func(tx sqldb.Tx) error {
		c, err = t.get(ctx, tx, name, "")
		return err
	})
	return c, t.explain(err)
}

func (t *sqlTable) get(ctx context.Context, tx sqldb.Tx, name, lock string) (Counter, error) {
	counters, err := t.query(ctx, tx, " WHERE "+t.key+" = ?"+lock, name)
	switch {
	case err != nil:
		return Counter{}, err
	case len(counters) == 0:
		return Counter{}, ErrNotFound
	case len(counters) > 1:
		return Counter{}, fmt.Errorf("%d rows have the name; column %s must be unique", len(counters), t.key)
	}
	return counters[0], nil
}

func (t *sqlTable) List(ctx context.Context) (counters []Counter, err error) {
	err = t.db.Read(ctx, func(tx sqldb.Tx) error {
		counters, err = t.query(ctx, tx, "")
		return err
	})
	if sqldb.IsMissingTable(err) {
		return nil, nil
	}
	counters = slices.DeleteFunc(counters, func(c Counter) bool { return strings.HasPrefix(c.Name, metadataPrefix) })
	return byName(counters), t.explain(err)
}

func (t *sqlTable) query(ctx context.Context, tx sqldb.Tx, where string, args ...any) (counters []Counter, err error) {
	err = tx.Query(ctx, func(rows *sql.Rows) error {
		var c Counter
		var version int
		if err := rows.Scan(&c.Name, &c.Last, &c.Stride, &c.Remainder, &c.RandomBits, &c.Step, &version); err != nil {
			return err
		}
		if version != formatVersion {
			return fmt.Errorf("%w: counter %q has format %d; upgrade Firn", ErrMismatch, c.Name, version)
		}
		if c.Last < 0 { // Taken for zero, it would be a fresh start.
			return fmt.Errorf("%w: counter %q is damaged: it is at %d; set %s above every ID issued", ErrMismatch, c.Name, c.Last, t.count)
		}
		c.Last = max(c.Last, t.ahead) - t.ahead
		if c.Step > 0 && c.Stride > 1 { // TinyID's step counts every number.
			c.Step = max(c.Step/c.Stride, 1)
		}
		counters = append(counters, c)
		return nil
	}, "SELECT "+t.columns()+" FROM "+t.quoted()+where, args...)
	if err == nil && !t.foreign {
		err = t.decodeDaily(ctx, tx, counters)
	}
	return counters, err
}

func (t *sqlTable) Create(ctx context.Context, c Counter) error {
	err := t.db.Require(ctx, t.table, t.columns(), createTable(t.db.Dialect, t.table), t.mustExist)
	if t.mustExist && sqldb.IsMissingTable(err) {
		err = fmt.Errorf("%w; create it with the statement from segment.Schema", err)
	}
	if err != nil {
		return err
	}
	return t.insert(ctx, encodeDaily(c)...)
}

// insert adds each row that is missing.
func (t *sqlTable) insert(ctx context.Context, rows ...Counter) error {
	statement := "INSERT INTO " + t.quoted() +
		" (name, last_granted, stride, remainder, random_bits, format_version) VALUES (?, ?, ?, ?, ?, ?)" + t.db.OrNothing("name")
	return t.explain(t.db.Write(ctx, func(tx sqldb.Tx) error {
		for _, c := range rows {
			if _, err := tx.Exec(ctx, statement, c.Name, c.Last, c.Stride, c.Remainder, c.RandomBits, formatVersion); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (t *sqlTable) Advance(ctx context.Context, name string, floor, n int64) (c Counter, err error) {
	err = t.withLock(ctx, name, func(tx sqldb.Tx, locked Counter) error {
		c, err = t.add(ctx, tx, name, locked, floor, n)
		return err
	})
	return c, err
}

// withLock runs f in a write that holds the lock of the counter's row.
func (t *sqlTable) withLock(ctx context.Context, name string, f func(sqldb.Tx, Counter) error) error {
	lock := " FOR UPDATE"
	if t.db.Dialect == sqldb.SQLite { // Its writes lock the whole database.
		lock = ""
	}
	return t.explain(t.db.Write(ctx, func(tx sqldb.Tx) error {
		locked, err := t.get(ctx, tx, name, lock)
		if err != nil {
			return err
		}
		return f(tx, locked)
	}))
}

// add sets the locked counter c to max(c.Last, floor) + n, and returns the result.
func (t *sqlTable) add(ctx context.Context, tx sqldb.Tx, name string, c Counter, floor, n int64) (Counter, error) {
	if c.Last = max(c.Last, floor); c.Last > math.MaxInt64-n-t.ahead {
		return c, ErrExhausted
	}
	c.Last += n
	changed, err := tx.Exec(ctx, fmt.Sprintf("UPDATE %s SET %s = CASE WHEN %[2]s < %[3]d THEN %[3]d ELSE %[2]s END + %[4]d%[5]s WHERE %[6]s = ?",
		t.quoted(), t.count, floor+t.ahead, n, t.also, t.key), name)
	switch {
	case err != nil:
		return c, err
	case changed != 1 && n > 0:
		return c, errors.New("the UPDATE changed no row")
	case t.db.Dialect != sqldb.MySQL:
		return c, nil
	}
	// Outside strict mode MySQL cuts a sum down to fit a narrow column, and MyISAM has no
	// row locks. LAST_INSERT_ID(sum) would tell too, but the session is the user's.
	stored, err := t.get(ctx, tx, name, "")
	if err == nil && stored.Last != c.Last && (n > 0 || stored.Last < c.Last) {
		err = fmt.Errorf("wrote %d and read back %d; %s must be a BIGINT in an InnoDB table", c.Last+t.ahead, stored.Last+t.ahead, t.count)
	}
	return stored, err
}

func (t *sqlTable) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case sqldb.IsMissingTable(err):
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	default:
		return fmt.Errorf("table %s: %w", t.table, err)
	}
}
