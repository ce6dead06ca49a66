package gormid

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

// Most Creates insert structs that all lack a key, with no hook, association or
// clause, and succeed. Following those with a [call] would cost more than a
// BeforeCreate hook does, so they are filled by offset and only marked. The mark
// says "every key here was drawn". If anything else then happens, that is enough
// to make the call late.

// mark gives a statement a list of joins that is empty but not nil. A Create has
// no use for joins, a clone does not inherit an empty list, and unlike a setting
// or a clause it costs no map access.
func mark(stmt *gorm.Statement) { stmt.Joins = emptyLike(stmt.Joins) }

func emptyLike[S ~[]E, E any](S) S { return S{} } // GORM does not export the type

func isMarked(stmt *gorm.Statement) bool { return stmt.Joins != nil && len(stmt.Joins) == 0 }

func unmark(stmt *gorm.Statement) {
	if isMarked(stmt) {
		stmt.Joins = nil
	}
}

// offsets say where in a model's struct the key and the associations are.
type offsets struct {
	key          uintptr
	associations []extent
}

// An extent is the bytes of a field.
type extent struct {
	offset uintptr
	zeros  string // as long as the field
}

// offsetsOf returns nil unless a 64-bit key is all that the model needs filled,
// and no pointer leads to the key or to an association.
func offsetsOf(m *model) *offsets {
	if len(m.filled) != 1 || !m.fillsKey() || !m.key.Creatable || m.key.scans || m.BeforeSave || m.BeforeCreate {
		return nil
	}
	offset, t := locate(m.ModelType, slices.Concat(m.key.path, m.key.inner))
	if t == nil || !isInteger(t) || t.Size() != 8 {
		return nil
	}
	o := &offsets{key: offset}
	for _, rel := range m.relations {
		if offset, t = locate(m.ModelType, rel.path); t == nil {
			return nil
		}
		o.associations = append(o.associations, extent{offset, strings.Repeat("\x00", int(t.Size()))})
	}
	return o
}

// locate returns the offset and type of the field at path, or nil if it lies behind a pointer.
func locate(t reflect.Type, path []int) (offset uintptr, _ reflect.Type) {
	for _, index := range path {
		if t.Kind() != reflect.Struct {
			return 0, nil
		}
		offset, t = offset+t.Field(index).Offset, t.Field(index).Type
	}
	return offset, t
}

func (o *offsets) keyOf(row unsafe.Pointer) *sqltype.ID {
	return (*sqltype.ID)(unsafe.Add(row, o.key))
}

func (o *offsets) hasAssociations(row unsafe.Pointer) bool {
	for _, e := range o.associations {
		if unsafe.String((*byte)(unsafe.Add(row, e.offset)), len(e.zeros)) != e.zeros {
			return true
		}
	}
	return false
}

// A batch is a model's structs, or pointers to them, side by side in memory.
type batch struct {
	first    unsafe.Pointer
	n        int
	stride   uintptr
	pointers bool
}

func (b batch) row(i int) unsafe.Pointer {
	row := unsafe.Add(b.first, uintptr(i)*b.stride)
	if b.pointers {
		return *(*unsafe.Pointer)(row)
	}
	return row
}

// plainRows returns the rows of v if they are the model's structs, have no
// associations, and all have keys or all lack them, as asked. Nothing else makes
// a batch, so offsets never meet another type. Otherwise the batch is empty.
func (m *model) plainRows(v reflect.Value, keyed bool) (b batch) {
	switch {
	case m.offsets == nil:
	case v.CanSet() && v.Type() == m.ModelType:
		b = batch{first: unsafe.Pointer(v.UnsafeAddr()), n: 1}
	case v.Kind() == reflect.Slice && m.describes(v.Type().Elem()):
		elem := v.Type().Elem()
		b = batch{v.UnsafePointer(), v.Len(), elem.Size(), elem.Kind() == reflect.Pointer}
	}
	for i := range b.n {
		if row := b.row(i); row == nil || m.offsets.hasAssociations(row) || (*m.offsets.keyOf(row) != 0) != keyed {
			return batch{}
		}
	}
	return b
}

// fillQuickly reports whether it has dealt with the statement.
func (in *installation) fillQuickly(db *gorm.DB, m *model) (done bool) {
	stmt := db.Statement
	if len(stmt.Clauses)+len(stmt.Joins) > 0 || narrowed(stmt) || stmt.Context.Value(in) != nil {
		return false
	}
	rows := m.plainRows(stmt.ReflectValue, false)
	if rows.n == 0 {
		return false
	}
	if err := m.fillBatch(stmt, rows); err != nil {
		_ = db.AddError(err)
	} else {
		mark(stmt)
	}
	return true
}

var idBuffers = sync.Pool{New: func() any { return new([]sqltype.ID) }}

func (m *model) fillBatch(stmt *gorm.Statement, rows batch) error {
	if rows.n == 1 {
		id, err := m.key.source.Next(stmt.Context)
		if err = m.checkDraw(m.key, err, id); err == nil {
			*m.offsets.keyOf(rows.row(0)) = id
		}
		return err
	}
	buffer := idBuffers.Get().(*[]sqltype.ID)
	defer idBuffers.Put(buffer)
	ids := slices.Grow((*buffer)[:0], rows.n)[:rows.n]
	*buffer = ids
	if err := m.checkDraw(m.key, m.key.source.Fill(stmt.Context, ids), ids...); err != nil {
		return err
	}
	for i, id := range ids {
		*m.offsets.keyOf(rows.row(i)) = id
	}
	return nil
}

// disturbed reports whether another plugin has changed a marked statement or its rows.
func (in *installation) disturbed(db *gorm.DB) bool {
	stmt := db.Statement
	return len(stmt.Clauses) > 0 || narrowed(stmt) || in.modelOf(db, stmt.Schema).plainRows(stmt.ReflectValue, true).n == 0
}

// catchUp replaces a statement's mark with the call that it would have had.
func (in *installation) catchUp(db *gorm.DB) *call {
	unmark(db.Statement)
	m := in.modelOf(db, db.Statement.Schema)
	c := in.newCall(db, m)
	if m.fillsKey() {
		c.rows = m.appendStructs(c.rows, c.stmt.ReflectValue)
	}
	for _, row := range c.rows {
		c.journal = append(c.journal, change{row: row, col: m.key, drawn: c.idIn(row, m.key.Field)})
	}
	return c
}
