package entid

import (
	"database/sql"
	"fmt"
	"math"
	"slices"

	entsql "entgo.io/ent/dialect/sql"
)

// keepKey returns the last option of an upsert, which sees the update clause that opts have made.
func (in *insert) keepKey(opts []entsql.ConflictOption) entsql.ConflictOption {
	table, key := in.rows[0].Table, in.rows[0].ID.Column
	return entsql.ResolveWith(func(clause *entsql.UpdateSet) {
		draft := func(columns []string) *entsql.InsertBuilder {
			return entsql.Dialect(clause.Dialect()).Insert(table).Columns(columns...).OnConflict(opts...)
		}
		switch assignmentOf(clause, key) {
		case otherValue:
			in.refusal = fmt.Errorf("entid: an upsert must not change a stored key, but it sets %s.%s", table, key)
		case newValue: // Prefer the clause that opts make without the key, since Vitess refuses even id = id.
			draft(without(clause.Columns(), key)).OnConflict(entsql.ResolveWith(func(other *entsql.UpdateSet) {
				if !other.Empty() && !slices.Contains(other.UpdateColumns(), key) {
					clause.UpdateBuilder = other.UpdateBuilder
				}
			})).Query()
		}
		if clause.Empty() { // Ent refuses an upsert with no action, but would count this option as one.
			_, _, in.refusal = draft(clause.Columns()).QueryErr()
		}
		if in.mysql && len(in.rows) == 1 {
			reportKey(clause, key)
		}
	})
}

// An assignment is what an update clause gives to the key.
type assignment int

const (
	storedValue assignment = iota // nothing, or the key itself, as from UpdateNewValues
	newValue                      // as from ResolveWithNewValues
	otherValue
)

// assignmentOf tells them apart by whether setting the key changes the clause, since Ent
// does not show its values. Afterwards, the clause gives the key its stored value.
func assignmentOf(clause *entsql.UpdateSet, key string) assignment {
	columns := clause.UpdateColumns()
	switch times := len(columns) - len(without(columns, key)); {
	case times == 0:
		return storedValue
	case times > 1:
		return otherValue
	}
	given, _ := clause.Query()
	if stored, _ := clause.SetIgnore(key).Query(); given == stored {
		return storedValue
	}
	defer clause.SetIgnore(key)
	if excluded, _ := clause.SetExcluded(key).Query(); given == excluded {
		return newValue
	}
	return otherValue
}

func without(columns []string, key string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(column string) bool { return column == key })
}

// reportKey makes MySQL report the key of the row that an upsert finds. A statement hands back
// one number that it gives to LAST_INSERT_ID. Zero means none, so the sign bit is flipped to let
// a stored key be zero.
//
// It is set while a column that the clause assigns anyway is assigned to itself, since Vitess lets
// no new assignment name a sharding column. The name has its table, so that it replaces no other.
func reportKey(clause *entsql.UpdateSet, key string) {
	column := key // An empty clause is DoNothing's, which will assign every column.
	if assigned := clause.UpdateColumns(); len(assigned) > 0 && !slices.Contains(assigned, key) {
		column = assigned[0]
	}
	key, column = clause.Table().C(key), clause.Table().C(column)
	clause.Set(column, entsql.Expr(fmt.Sprintf("IF(LAST_INSERT_ID(%s ^ (1 << 63)), %[2]s, %[2]s)", key, column)))
}

// reportedKey returns the key of the one row that such an upsert inserted or found, if it did either.
func reportedKey(r sql.Result, sent int64) (key int64, ok bool, err error) {
	last, err := r.LastInsertId()
	if err != nil {
		return 0, false, err
	}
	affected, err := r.RowsAffected()
	// An insert reports nothing, or the value of a column that has AUTO_INCREMENT.
	if last == 0 || last == sent || affected == 1 && 0 < last && last < 1<<62 {
		return sent, last != 0 || affected > 0, err
	}
	return last ^ math.MinInt64, true, err
}
