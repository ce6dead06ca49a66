package gormid

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/sqltype"
)

// An upsert is an INSERT that may have met stored rows, and kept their keys in
// place of those that it was sent. RETURNING and RowsAffected do not tell which
// on every database, so the plugin looks the rows up.
type upsert struct {
	*call
	conflict   clause.OnConflict
	ignores    bool // INSERT IGNORE
	replaces   bool // INSERT OR REPLACE
	mysql      bool
	sent       sent
	returned   []*schema.Field // what RETURNING put in the structs, by position
	returnsAll bool
}

// mayConflict reports whether the statement is an upsert of any kind.
func mayConflict(stmt *gorm.Statement) bool {
	if len(stmt.Clauses) == 2 && strings.HasPrefix(stmt.SQL.String(), "INSERT INTO") {
		return false // INSERT and VALUES alone, which is quicker to see
	}
	if _, ok := stmt.Clauses["ON CONFLICT"]; ok {
		return true
	}
	ignores, replaces := modifiers(stmt)
	return ignores || replaces
}

func modifiers(stmt *gorm.Statement) (ignores, replaces bool) {
	insert, _ := stmt.Clauses["INSERT"].Expression.(clause.Insert)
	if insert.Modifier == "" {
		return false, false
	}
	modifier := strings.ToUpper(insert.Modifier)
	return strings.Contains(modifier, "IGNORE"), strings.Contains(modifier, "REPLACE")
}

func (c *call) asUpsert() upsert {
	u := upsert{call: c, sent: c.sent(), mysql: c.db.Name() == "mysql"}
	u.conflict, _ = c.stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	u.ignores, u.replaces = modifiers(c.stmt)
	u.readReturning()
	return u
}

func (u *upsert) readReturning() {
	returning, ok := u.stmt.Clauses["RETURNING"].Expression.(clause.Returning)
	if !ok || !slices.Contains(u.stmt.BuildClauses, "RETURNING") || u.rows[0].Kind() == reflect.Map {
		return
	}
	u.returnsAll = len(returning.Columns) == 0 || returning.Columns[0].Name == "*"
	for _, field := range u.model.Fields {
		named := slices.ContainsFunc(returning.Columns, func(c clause.Column) bool { return c.Name == field.DBName })
		if field.Readable && u.model.FieldsByDBName[field.DBName] == field && (named || u.returnsAll) {
			u.returned = append(u.returned, field)
		}
	}
}

// keptKeys reports whether each row is known to be stored with the IDs that it holds.
func (u *upsert) keptKeys() bool {
	if u.mysql || u.replaces {
		return u.metNoRow() // MySQL meets any unique index, and may count a row that it skipped
	}
	// GORM also counts the structs that it passes over in scanning RETURNING.
	miscounted := u.conflict.DoNothing && u.returned != nil && !u.returnsAll && len(u.rows) > 1
	wroteAll := u.db.RowsAffected == int64(len(u.rows)) && !miscounted
	if wroteAll && (u.conflict.DoNothing || u.ignores && len(u.conflict.DoUpdates) == 0) {
		return true
	}
	// A row that conflicts on its key has the right key already.
	onKey := u.targetsKey() && !u.ignores && u.model.fillsKey()
	return onKey && (len(u.model.filled) == 1 && (wroteAll || u.returned == nil) || len(u.allocated(u.model.key)) == len(u.rows))
}

func (u *upsert) targetsKey() bool {
	return slices.EqualFunc(u.conflict.Columns, u.model.PrimaryFieldDBNames, func(c clause.Column, name string) bool { return c.Name == name })
}

// allocated returns the IDs that this call allocated for col.
func (c *call) allocated(col *column) map[sqltype.ID]bool {
	ids := map[sqltype.ID]bool{}
	for _, ch := range c.journal {
		if ch.col == col && ch.allocated != 0 {
			ids[ch.allocated] = true
		}
	}
	return ids
}

// settle gives each row the IDs of its stored row, or none.
func (u *upsert) settle() error {
	if u.keptKeys() || !u.sent.has(u.model.filled[0].DBName) || len(u.sent.Values) != len(u.rows) {
		return nil
	}
	pending := make([]int, 0, len(u.rows))
	for i := u.overwritten(); i < len(u.rows); i++ {
		pending = append(pending, i)
	}
	found, err := u.find(pending)
	if err != nil {
		pending, u.inserted = nil, false // no key can be trusted
		err = fmt.Errorf("gormid: find the stored rows of %s after an upsert: %w", u.model.Name, err)
	}
	moved := map[sqltype.ID]sqltype.ID{}
	for _, i := range pending {
		if !u.apply(i, found[i], moved) && err == nil {
			err = u.refuseDangling(i)
		}
	}
	u.moveCopies(moved)
	return err
}

// overwritten counts the leading structs that GORM replaced with the rows that
// RETURNING * gave. Each agrees with a stored row, though not with its own.
func (u *upsert) overwritten() int {
	list := u.stmt.ReflectValue
	switch {
	case !u.returnsAll || list.Kind() == reflect.Struct || len(u.conflict.DoUpdates) > 0 && !u.conflict.DoNothing:
		return 0
	case list.Type().Elem().Kind() == reflect.Pointer:
		return 0 // the pointers were replaced, and the user's structs are intact
	case list.Kind() == reflect.Array:
		return len(u.rows)
	}
	return list.Len()
}

// apply puts a stored row's IDs in row i, and reports whether it now holds them.
// It notes in moved each preset key that turned out to be another.
func (u *upsert) apply(i int, stored *match, moved map[sqltype.ID]sqltype.ID) bool {
	row := u.rows[i]
	if !writable(row) {
		return stored != nil && stored.ids[0] == u.sent.id(i, u.model.filled[0])
	}
	if stored != nil {
		// GORM scans RETURNING by position, which is wrong after a skipped row.
		for at, field := range u.returned {
			field.ReflectValueOf(u.stmt.Context, row).SetZero()
			_ = u.db.AddError(field.Set(u.stmt.Context, row, stored.returned[at]))
		}
	}
	for at, col := range u.model.filled {
		var id sqltype.ID
		if stored != nil {
			id = stored.ids[at]
		} else if !u.sent.has(col.DBName) {
			continue
		}
		if was := u.sent.id(i, col); was != id {
			u.journal = append(u.journal, change{row: row, col: col, before: was})
			if col == u.model.key {
				moved[was] = id
			}
		}
		col.set(row, id, reflect.Value{})
	}
	return stored != nil
}

// moveCopies fixes the other structs of an association that had a moved key.
// GORM saved one of them for all, and will link to each by the key that it holds.
func (u *upsert) moveCopies(moved map[sqltype.ID]sqltype.ID) {
	if len(moved) == 0 || !u.savesAssociation() {
		return
	}
	key := u.model.key
	u.walk(u.scope.model, u.scope.rows, selection{}, func(l link) {
		if l.model != u.model || !l.to.CanSet() {
			return
		}
		if was := u.idIn(l.to, key.Field); was != 0 && moved[was] != 0 {
			u.journal = append(u.journal, change{row: l.to, col: key, before: was})
			key.set(l.to, moved[was], reflect.Value{})
		}
	})
}

// refuseDangling fails if GORM is about to store a reference to row i, whose key is unknown.
func (u *upsert) refuseDangling(i int) error {
	// GORM names the conflict's columns only for children, unless it saves associations in full.
	referred := u.model.fillsKey() && u.savesAssociation() && (len(u.conflict.Columns) == 0 || u.db.FullSaveAssociations)
	chosen := u.selection()
	for _, rel := range u.model.relations {
		if _, ok := rel.in(u.rows[i]); ok && chosen.includes(rel.Name) {
			referred = referred || slices.ContainsFunc(rel.References, func(ref *schema.Reference) bool {
				return ref.OwnPrimaryKey && u.model.columnOf(ref.PrimaryKey) != nil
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
		"declare the table's unique indexes in the model's tags, or name one in OnConflict.Columns", u.model.Name, i+1, len(u.rows))
}
