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

// A marker marks a statement by swapping its list of clause names for a copy.
// GORM does not clone that list with a statement, and it costs no map access.
type marker struct{ plain, marked []string }

func newMarker(db *gorm.DB) marker {
	names := db.Callback().Create().Clauses
	return marker{names, slices.Clip(slices.Clone(names))}
}

func (m *marker) isMarked(stmt *gorm.Statement) bool { return same(stmt.BuildClauses, m.marked) }

func same(a, b []string) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

// A layout says where in a model's struct the key and the associations are.
type layout struct {
	key          uintptr
	associations []span
}

// A span is the bytes of a field.
type span struct {
	offset uintptr
	zeros  string // as long as the field
}

// layoutOf returns nil unless a 64-bit key is all that the model needs filled,
// and no pointer leads to the key or to an association.
func layoutOf(m *model) *layout {
	if len(m.filled) != 1 || !m.fillsKey() || !m.key.Creatable || m.key.scans || m.BeforeSave || m.BeforeCreate {
		return nil
	}
	offset, t := locate(m.ModelType, slices.Concat(m.key.path, m.key.inner))
	if t == nil || !isInteger(t) || t.Size() != 8 {
		return nil
	}
	l := &layout{key: offset}
	for _, rel := range m.relations {
		if offset, t = locate(m.ModelType, rel.path); t == nil {
			return nil
		}
		l.associations = append(l.associations, span{offset, strings.Repeat("\x00", int(t.Size()))})
	}
	return l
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

func (l *layout) keyOf(row unsafe.Pointer) *sqltype.ID { return (*sqltype.ID)(unsafe.Add(row, l.key)) }

// isBlank reports whether row has neither a key nor associations.
func (l *layout) isBlank(row unsafe.Pointer) bool {
	for _, s := range l.associations {
		if unsafe.String((*byte)(unsafe.Add(row, s.offset)), len(s.zeros)) != s.zeros {
			return false
		}
	}
	return *l.keyOf(row) == 0
}

// fillQuickly reports whether it has dealt with the statement.
func (in *installation) fillQuickly(db *gorm.DB, m *model) (done bool) {
	stmt, v := db.Statement, db.Statement.ReflectValue
	if m.layout == nil || len(stmt.Clauses) > 0 || narrowed(stmt) || !same(stmt.BuildClauses, in.plain) || stmt.Context.Value(in) != nil {
		return false
	}
	var err error
	switch t := v.Type(); {
	case t == m.ModelType && v.CanSet():
		done, err = m.fillStruct(stmt, unsafe.Pointer(v.UnsafeAddr()))
	case t.Kind() == reflect.Slice && v.Len() > 0 && m.describes(t.Elem()):
		done, err = m.fillSlice(stmt, v)
	}
	if err != nil {
		_ = db.AddError(err)
	} else if done {
		stmt.BuildClauses = in.marked
	}
	return done
}

func (m *model) fillStruct(stmt *gorm.Statement, row unsafe.Pointer) (done bool, err error) {
	if !m.layout.isBlank(row) {
		return false, nil
	}
	id, err := m.key.source.Next(stmt.Context)
	if err = m.checkDraw(m.key, err, id); err == nil {
		*m.layout.keyOf(row) = id
	}
	return true, err
}

var idBuffers = sync.Pool{New: func() any { return new([]sqltype.ID) }}

func (m *model) fillSlice(stmt *gorm.Statement, v reflect.Value) (done bool, err error) {
	elem := v.Type().Elem()
	first, size, pointers := v.UnsafePointer(), elem.Size(), elem.Kind() == reflect.Pointer
	rowAt := func(i int) unsafe.Pointer {
		row := unsafe.Add(first, uintptr(i)*size)
		if pointers {
			return *(*unsafe.Pointer)(row)
		}
		return row
	}
	for i := range v.Len() {
		if row := rowAt(i); row == nil || !m.layout.isBlank(row) {
			return false, nil
		}
	}
	buffer := idBuffers.Get().(*[]sqltype.ID)
	defer idBuffers.Put(buffer)
	ids := slices.Grow((*buffer)[:0], v.Len())[:v.Len()]
	*buffer = ids
	if err := m.checkDraw(m.key, m.key.source.Fill(stmt.Context, ids), ids...); err != nil {
		return true, err
	}
	for i, id := range ids {
		*m.layout.keyOf(rowAt(i)) = id
	}
	return true, nil
}

// catchUp replaces a statement's mark with the call that it would have had.
func (in *installation) catchUp(db *gorm.DB) *call {
	db.Statement.BuildClauses = in.plain
	m := in.modelOf(db, db.Statement.Schema.ModelType)
	c := in.newCall(db, m)
	c.rows = m.appendStructs(c.rows, c.stmt.ReflectValue)
	for _, row := range c.rows {
		id, _ := asID(follow(row, m.key.path).Interface())
		c.journal = append(c.journal, change{row: row, col: m.key, drawn: id})
	}
	return c
}
