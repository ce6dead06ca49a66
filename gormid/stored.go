package gormid

import (
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/sqltype"
)

// storedKeys returns, for each row of an upsert that has run, the values of the
// filled columns in its stored row. They are nil if that row cannot be found.
func (u *upsert) storedKeys() ([][]lookup.Key, error) {
	filled, n := u.model.filled, len(u.rows)
	stored, read := make([][]lookup.Key, n), make([]lookup.Key, 0, max(u.conn.count(), 0)*len(filled))
	// In a key of several columns, the row that was met may differ in another of them.
	canMove := len(u.model.PrimaryFields) <= 1 || !u.model.fillsKey()
	kept, met := u.readResult()
	trusted := u.conn.count() >= 0 && !u.desc.RewritesKeys() && u.model.readsFilled()
	var written map[lookup.Key]int
	if trusted && !kept && u.conn.count() < n {
		written = u.returnedByKey()
	}

	var pending []lookup.Row
	for i, sent := range u.sent {
		isNew := u.newIDs[sent[0].ID]
		_, returned := written[sent[0]]
		switch {
		case kept, returned && (isNew || u.model.fillsKey() && u.desc.OnlySkips()):
			stored[i] = sent
		case trusted && u.conn.count() == n && (canMove || filled[0].get(u.conn.returned.Index(i)) == sent[0]):
			for _, col := range filled {
				read = append(read, col.get(u.conn.returned.Index(i)))
			}
			stored[i] = read[len(read)-len(filled):]
		case met > 0 && n == 1 && len(filled) == 1 && canMove:
			stored[i] = []lookup.Key{{ID: met}}
		default:
			skipped := trusted || !u.desc.MySQL && u.db.RowsAffected == 0
			pending = append(pending, lookup.Row{Index: i, NewKey: isNew, Skipped: isNew && skipped})
		}
	}
	if len(pending) == 0 {
		return stored, nil
	}
	newIDs := make(map[sqltype.ID]int, len(u.newIDs))
	for i, sent := range slices.Backward(u.sent) {
		if u.newIDs[sent[0].ID] {
			newIDs[sent[0].ID] = i
		}
	}
	found, err := u.desc.Find(pending, newIDs)
	if err != nil {
		return nil, err
	}
	for _, row := range pending {
		if stored[row.Index] = found[row.Index]; stored[row.Index] == nil && u.earlier != nil {
			stored[row.Index] = u.earlier[row.Index]
		}
	}
	return stored, nil
}

// readResult reports whether the INSERT's result shows each row to be stored as it
// was sent. If not, met may be the key of the last stored row that one of them met.
func (u *upsert) readResult() (kept bool, met sqltype.ID) {
	wroteAll := u.db.RowsAffected == int64(len(u.rows))
	if !u.desc.MySQL { // which meets any unique index, and may count a row that it skipped
		return u.keepsKeys() || wroteAll && u.desc.OnlySkips() && !u.desc.Replaces, 0
	}
	if !u.watched || u.conn.result == nil {
		return false, 0
	}
	last, err := u.conn.result.LastInsertId()
	switch {
	case err != nil:
	case last == 0, last > 0 && sqltype.ID(last) == u.sent[len(u.rows)-1][0].ID:
		return u.allNew && wroteAll || !u.allNew && len(u.model.filled) == 1, 0
	case last < 0:
		return false, sqltype.ID(^last)
	}
	return false, 0
}

// returnedByKey indexes the rows that RETURNING gave by their first filled column.
func (u *upsert) returnedByKey() map[lookup.Key]int {
	index := make(map[lookup.Key]int, u.conn.count())
	for at := range u.conn.count() {
		index[u.model.filled[0].get(u.conn.returned.Index(at))] = at
	}
	return index
}

// apply gives each row the IDs of its stored row, or none.
func (u *upsert) apply(stored [][]lookup.Key) (err error) {
	moved, inserted := map[lookup.Key]lookup.Key{}, int64(0)
	for i, row := range u.rows {
		settled := stored[i] != nil
		for at, col := range u.model.filled {
			was, key := u.sent[i][at], lookup.Key{}
			if stored[i] != nil {
				key = stored[i][at]
			}
			switch {
			case was == key && at == 0:
				inserted++
			case was == key:
			case !writable(row):
				settled = settled && at > 0
			case at == 0 && u.newIDs[was.ID]:
				u.set(col, row, key) // the journal has the zero that was there before
			default:
				if u.replace(col, row, was, key); col == u.model.key {
					moved[was] = key
				}
			}
		}
		if !settled && err == nil {
			err = u.refuseDangling(i)
		}
	}
	if u.recount {
		u.db.RowsAffected = inserted
	}
	u.shareReturned(stored)
	u.moveCopies(moved)
	u.noteInsertIDs()
	return err
}

// shareReturned gives the other columns of RETURNING to the rows that they belong to.
func (u *upsert) shareReturned(stored [][]lookup.Key) {
	_, _, all := u.returning()
	if !all && !slices.ContainsFunc(u.conn.columns, func(name string) bool { return u.model.column(name) == nil }) {
		return
	}
	if u.conn.count() == len(u.rows) {
		for i, row := range u.rows {
			if stored[i] != nil {
				u.conn.copyReturned(i, row)
			}
		}
		return
	}
	if u.conn.count() < 0 {
		return
	}
	// After Returning{} and DoNothing, GORM leaves only the inserted rows in a slice of structs.
	list := u.stmt.ReflectValue
	shrinks := all && u.desc.OnlySkips() && list.Kind() == reflect.Slice && list.CanSet() && u.rows[0].Kind() == reflect.Struct
	written, shrunk := u.returnedByKey(), list
	if shrinks {
		shrunk = reflect.MakeSlice(list.Type(), 0, len(written)) // the caller may hold the old array
	}
	for i, row := range u.rows {
		if stored[i] == nil {
			continue
		}
		if at, ok := written[stored[i][0]]; ok {
			delete(written, stored[i][0]) // a later row with this key met it
			if u.conn.copyReturned(at, row); shrinks {
				shrunk = reflect.Append(shrunk, list.Index(i))
			}
		}
	}
	if shrinks {
		list.Set(shrunk)
	}
}

// moveCopies fixes the other structs of an association whose preset key has moved.
// GORM saved one of them for all, and will link to each by the key that it holds.
func (u *upsert) moveCopies(moved map[lookup.Key]lookup.Key) {
	if len(moved) == 0 || !u.savesAssociation() {
		return
	}
	key := u.model.key
	u.walk(u.scope.model, u.scope.rows, selection{}, func(l link) {
		if l.model != u.model {
			return
		}
		for _, row := range l.to {
			if was := key.get(row); row.CanSet() && moved[was] != (lookup.Key{}) {
				u.replace(key, row, was, moved[was])
			}
		}
	})
}

// refuseDangling fails if GORM is about to store a reference to row i, whose key is unknown.
func (u *upsert) refuseDangling(i int) error {
	// GORM names the conflict's columns only for children, unless it saves associations in full.
	referred := u.model.fillsKey() && u.savesAssociation() && (len(u.desc.Conflict.Columns) == 0 || u.db.FullSaveAssociations)
	chosen := u.selection()
	for _, rel := range u.model.relations {
		if _, ok := rel.in(u.rows[i]); ok && chosen.includes(rel.Name) {
			referred = referred || slices.ContainsFunc(rel.References, func(ref *schema.Reference) bool {
				return ref.OwnPrimaryKey && u.model.referredBy(ref) != nil
			})
		}
	}
	switch {
	case !referred:
		return nil
	case !writable(u.rows[i]):
		return fmt.Errorf("gormid: cannot give a %s its stored key, so its children would point at nothing: pass Create a pointer", u.model.Name)
	}
	return fmt.Errorf("gormid: %s %d of %d was not inserted and matches no single stored row, so its associations would point at nothing: "+
		"name one unique index in OnConflict.Columns", u.model.Name, i+1, len(u.rows))
}
