package segment

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"

	"github.com/firnid/firn/internal/sqldb"
)

// sqlTable is a Store in a table of a database that has answered.
type sqlTable struct {
	format
	db        *sqldb.DB
	mustExist bool
}

func (t sqlTable) Get(ctx context.Context, name string) (c Counter, err error) {
	err = t.db.Read(ctx, func(tx sqldb.Tx) error {
		c, err = t.get(ctx, tx, name, "")
		return err
	})
	return c, t.explain(err)
}

func (t sqlTable) get(ctx context.Context, tx sqldb.Tx, name, lock string) (Counter, error) {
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

func (t sqlTable) List(ctx context.Context) (counters []Counter, err error) {
	err = t.db.Read(ctx, func(tx sqldb.Tx) error {
		counters, err = t.query(ctx, tx, "")
		return err
	})
	if sqldb.IsMissingTable(err) {
		return nil, nil
	}
	return byName(counters), t.explain(err)
}

func (t sqlTable) query(ctx context.Context, tx sqldb.Tx, where string, args ...any) (counters []Counter, err error) {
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
	}, "SELECT "+t.columns()+" FROM "+t.db.QuoteTable(t.table)+where, args...)
	return counters, err
}

func (t sqlTable) Create(ctx context.Context, c Counter) (err error) {
	if !t.mustExist {
		err = t.db.Ensure(ctx, t.table, t.columns(), createTable(t.db.Dialect, t.table))
	} else if err = t.db.Probe(ctx, t.table, t.columns()); sqldb.IsMissingTable(err) {
		err = fmt.Errorf("%w; create it with the statement from segment.Schema", err)
	}
	if err != nil {
		return err
	}
	return t.explain(t.db.Write(ctx, func(tx sqldb.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO "+t.db.QuoteTable(t.table)+
			" (name, last_granted, stride, remainder, random_bits, format_version) VALUES (?, ?, ?, ?, ?, ?)"+t.db.OrNothing("name"),
			c.Name, c.Last, c.Stride, c.Remainder, c.RandomBits, formatVersion)
		return err
	}))
}

func (t sqlTable) Advance(ctx context.Context, name string, floor, n int64) (c Counter, err error) {
	// SQLite would turn an overflow into a float, so the statement must not reach one.
	if floor > math.MaxInt64-n-t.ahead {
		return c, ErrExhausted
	}
	sum := fmt.Sprintf("CASE WHEN %[1]s < %[2]d THEN %[2]d ELSE %[1]s END + %[3]d", t.count, floor+t.ahead, n)
	update := fmt.Sprintf("UPDATE %s SET %s = %s%s WHERE %s = ? AND %[2]s <= %[6]d",
		t.db.QuoteTable(t.table), t.count, sum, t.also, t.key, math.MaxInt64-n)

	err = t.db.WriteBetween(ctx, canDefer(ctx), func(tx sqldb.Tx) error {
		// Outside strict mode MySQL cuts a sum down to fit a narrow column, and under
		// MyISAM another writer can come between two statements. So there the count is
		// read twice. LAST_INSERT_ID(sum) would tell too, but the session is the user's.
		var before Counter
		suspect := t.db.Dialect == sqldb.MySQL
		if suspect {
			if before, err = t.get(ctx, tx, name, " FOR UPDATE"); err != nil {
				return err
			}
		}
		changed, err := tx.Exec(ctx, update, name)
		if err != nil {
			return err
		}
		if c, err = t.get(ctx, tx, name, ""); err != nil || n == 0 {
			return err
		}
		switch want := max(before.Last, floor) + n; {
		case changed != 1 && c.Last+t.ahead > math.MaxInt64-n:
			return ErrExhausted
		case changed != 1:
			return errors.New("the UPDATE changed no row")
		case suspect && c.Last != want:
			return fmt.Errorf("wrote %d and read back %d; %s must be a BIGINT in an InnoDB table", want+t.ahead, c.Last+t.ahead, t.count)
		}
		return nil
	})
	return c, t.explain(err)
}

func (t sqlTable) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case sqldb.IsMissingTable(err):
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	default:
		return fmt.Errorf("table %s: %w", t.table, err)
	}
}
