package entid

import (
	"context"
	"database/sql"
	"fmt"
	"math"
	"reflect"
)

// A result tells Ent the keys of an insert on MySQL. Ent takes integer keys to be
// consecutive: it gives row i the key first+i for each i below count, and leaves
// the other rows the keys that they were sent with.
type result struct{ first, count int64 }

func (r result) LastInsertId() (int64, error) { return r.first, nil }
func (r result) RowsAffected() (int64, error) { return r.count, nil }

// execInsert runs an insert on MySQL, which has no RETURNING.
func (c conn) execInsert(ctx context.Context, w *write, out *sql.Result) error {
	if !w.Upsert {
		if err := c.inner.Exec(ignored(ctx), w.query, w.args, out); err != nil {
			return err
		}
		*out = result{}
		return nil
	}
	// A statement hands back one number that it gives to LAST_INSERT_ID. Zero
	// means none, so the sign bit is flipped to let a stored key be zero.
	var reportKey string
	if len(w.sent) == 1 {
		reportKey = fmt.Sprintf("%[1]s = IF(LAST_INSERT_ID(%[1]s ^ (1 << 63)), %[1]s, %[1]s)", w.Columns[w.column])
	}
	query, err := w.keepKey(reportKey)
	if err != nil {
		return err
	}
	if err := c.inner.Exec(ignored(ctx), query, w.args, out); err != nil {
		return err
	}
	first := standIn(0)
	if len(w.sent) == 1 {
		if first, err = storedKeyOf(*out, w.sent[0]); err != nil {
			return err
		}
		w.record([]int64{first})
	} else if u := w.record(nil); w.hooks.otherHooks {
		if err := c.lookUp(ctx, u); err != nil {
			return w.wrap(err)
		}
	}
	*out = result{first, int64(len(w.sent))}
	for row := range w.sent { // Ent reads a Key from its pointer instead.
		if arg := w.keyArg(row); isKeyPointer(arg) {
			setNumber(reflect.ValueOf(arg).Elem(), first+int64(row))
		}
	}
	return nil
}

// storedKeyOf returns the key of the one row that an upsert inserted or found.
func storedKeyOf(r sql.Result, sent int64) (int64, error) {
	last, err := r.LastInsertId()
	if err != nil {
		return 0, err
	}
	affected, err := r.RowsAffected()
	// An insert reports nothing, or the value of a column that has AUTO_INCREMENT.
	if last == 0 || last == sent || affected == 1 && 0 < last && last < 1<<62 {
		return sent, err
	}
	return last ^ math.MinInt64, err
}
