package entid

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"

	entsql "entgo.io/ent/dialect/sql"
)

// keepKey returns the last option of an upsert. It replaces the update clause with
// what opts give for a statement without the key, so options such as
// ResolveWithNewValues leave the stored key alone.
func (in *insert) keepKey(opts []entsql.ConflictOption) entsql.ConflictOption {
	table, key := in.rows[0].Table, in.rows[0].ID.Column
	return entsql.ResolveWith(func(clause *entsql.UpdateSet) {
		others := slices.DeleteFunc(slices.Clone(clause.Columns()), func(column string) bool { return column == key })
		hasAction := !clause.Empty() || len(others) == 0
		replace := entsql.ResolveWith(func(without *entsql.UpdateSet) { clause.UpdateBuilder = without.UpdateBuilder })
		entsql.Dialect(clause.Dialect()).Insert(table).Columns(others...).OnConflict(opts...).OnConflict(replace).Query()
		switch {
		case clause.Empty() && !hasAction: // Ent would say so, but takes this option for an action.
			in.refusal = errors.New("entid: the upsert has no action, such as UpdateNewValues or Ignore")
		case changesKey(clause, key):
			in.refusal = fmt.Errorf("entid: an upsert must not change a stored key, but it sets %s.%s", table, key)
		case in.mysql && len(in.rows) == 1:
			reportKey(clause, key)
		case clause.Empty():
			clause.SetIgnore(key)
		}
	})
}

// changesKey reports whether the clause assigns the key anything but itself, as
// UpdateNewValues does, or its new value. It makes either of those the former.
func changesKey(clause *entsql.UpdateSet, key string) bool {
	columns := clause.UpdateColumns()
	at := slices.Index(columns, key)
	if at < 0 {
		return false
	}
	given, _ := clause.Query()
	excluded, _ := clause.SetExcluded(key).Query()
	ignored, _ := clause.SetIgnore(key).Query()
	return given != ignored && given != excluded || slices.Contains(columns[at+1:], key)
}

// reportKey makes MySQL report the key of the row that an upsert finds. A statement hands back
// one number that it gives to LAST_INSERT_ID. Zero means none, so the sign bit is flipped to let
// a stored key be zero. The name has its table, so that Ent's DoNothing does not replace this.
func reportKey(clause *entsql.UpdateSet, key string) {
	key = clause.Table().C(key)
	clause.Set(key, entsql.Expr(fmt.Sprintf("IF(LAST_INSERT_ID(%[1]s ^ (1 << 63)), %[1]s, %[1]s)", key)))
}

// reportedKey returns the key of the one row that such an upsert inserted or found.
func reportedKey(r sql.Result, sent int64) (int64, error) {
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
