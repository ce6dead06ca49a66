package insert

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"reflect"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// A conn stands between GORM and the connection for one INSERT, and keeps its result.
// GORM would give RETURNING's rows out by position, which is wrong after a skipped
// row, and on a database that returns them in another order.
type conn struct {
	gorm.ConnPool
	s          *statement
	returnsAll bool     // RETURNING *
	added      []string // the columns of RETURNING that only the plugin wants

	result  sql.Result // if the INSERT had no RETURNING
	columns []string   // if it had
	fields  []*schema.Field
	count   int
	hasIDs  bool          // whether the filled columns are among them
	ids     []model.Value // row after row, the filled columns
	cells   []any         // row after row, the other columns; if one has a field, in the form that its Set takes
	byID    map[model.Value]int
}

func (c *conn) ExecContext(ctx context.Context, query string, args ...any) (_ sql.Result, err error) {
	c.s.stmt.ConnPool = c.ConnPool
	if c.result, err = c.ConnPool.ExecContext(ctx, query, args...); err != nil || !c.s.Model.FillsKey() {
		return c.result, err
	}
	return withoutInsertID{c.result}, nil
}

type withoutInsertID struct{ sql.Result }

func (withoutInsertID) LastInsertId() (int64, error) { return 0, nil }

// QueryContext reads all of RETURNING, and leaves GORM nothing to scan.
func (c *conn) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	c.s.stmt.ConnPool, c.s.stmt.Dest = c.ConnPool, new(int64)
	rows, err := c.ConnPool.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	m := c.s.Model
	c.columns, _ = rows.Columns() // Scan meets the same error
	c.fields = make([]*schema.Field, len(c.columns))
	dest, ids, cells := make([]any, len(c.columns)), make([]model.Value, len(m.Filled)), make([]any, len(c.columns))
	for j, name := range c.columns {
		dest[j] = &cells[j]
		if col := m.Column(name); col != nil {
			dest[j] = &ids[slices.Index(m.Filled, col)]
		} else if field := m.LookUpField(name); field != nil && field.Readable && !slices.Contains(c.added, name) && (field.Serializer == nil || c.s.Rows[0].Kind() != reflect.Map) {
			c.fields[j] = field
		}
	}
	c.hasIDs = !slices.ContainsFunc(m.Filled, func(col *model.Column) bool { return !slices.Contains(c.columns, col.DBName) })
	c.ids, c.cells = make([]model.Value, 0, len(c.s.Rows)*len(ids)), make([]any, 0, len(c.s.Rows)*len(cells))
	for ; rows.Next(); c.count++ {
		for j, field := range c.fields {
			if field != nil {
				cells[j] = field.NewValuePool.Get()
				dest[j] = cells[j]
			}
		}
		if err := rows.Scan(dest...); err != nil {
			return nil, err
		}
		c.ids, c.cells = append(c.ids, ids...), append(c.cells, cells...)
	}
	return rows, rows.Err()
}

// isWhole reports whether RETURNING gave a row for each that was sent.
func (c *conn) isWhole() bool { return c.count == len(c.s.Rows) }

func (c *conn) idsAt(at int) []model.Value {
	width := len(c.s.Model.Filled)
	return c.ids[at*width:][:width]
}

func (c *conn) cellsAt(at int) []any { return c.cells[at*len(c.columns):][:len(c.columns)] }

// find returns the position of a returned row with id in its first filled column. It tries the likely one first.
func (c *conn) find(id model.Value, likely int) (at int, ok bool) {
	if c.isWhole() && (!c.hasIDs || c.idsAt(likely)[0] == id) {
		return likely, true
	}
	if c.byID == nil && c.hasIDs {
		c.byID = make(map[model.Value]int, c.count)
		for at := c.count - 1; at >= 0; at-- {
			c.byID[c.idsAt(at)[0]] = at
		}
	}
	at, ok = c.byID[id]
	return at, ok
}

// copyTo gives row what the application wants of a returned row.
func (c *conn) copyTo(row reflect.Value, at int) error {
	ctx := c.s.stmt.Context
	for j, cell := range c.cellsAt(at) {
		switch name, field := c.columns[j], c.fields[j]; {
		case !model.Writable(row):
		case row.Kind() != reflect.Map && field != nil:
			field.ReflectValueOf(ctx, row).SetZero() // Set does nothing for NULL
			if err := field.Set(ctx, row, cell); err != nil {
				return err
			}
		case row.Kind() == reflect.Map && c.s.Model.Column(name) == nil && !slices.Contains(c.added, name):
			row.Interface().(map[string]any)[name] = plain(cell, field)
		}
	}
	return nil
}

// plain returns a cell as GORM puts it in a map, except that an ID keeps its type.
func plain(cell any, field *schema.Field) (value any) {
	if v := model.Deref(reflect.ValueOf(cell)); v.IsValid() {
		value = v.Interface()
	}
	if valuer, ok := value.(driver.Valuer); ok && field != nil && !model.HoldsID(field) {
		value, _ = valuer.Value() // it has just been scanned
	}
	return value
}

// storedIDs returns the result of [Request.Run] for an INSERT that has run.
func (s *statement) storedIDs() ([][]model.Value, error) {
	c, u := s.conn, s.upsert
	if c.result == nil {
		s.setRowsAffected(c.count)
	}
	kept, conflicted := s.readResult()
	if kept {
		return nil, nil
	}
	stored, trusted := make([][]model.Value, len(s.Rows)), c.hasIDs && !u.RewritesKeys()
	skipped := trusted || !u.MySQL && s.DB.RowsAffected == 0 // a row that is not found with its new ID
	rows := make([]lookup.Row, len(s.Rows))
	for i := range rows {
		if sent := s.sent(i); s.newIDs.Has(sent) {
			rows[i] = lookup.Row{NewID: sent.ID, Skipped: skipped}
		}
		if trusted {
			stored[i] = s.match(i)
		} else if conflicted > 0 && len(rows) == 1 && len(s.Model.Filled) == 1 && len(s.Model.PrimaryFields) == 1 {
			stored[i] = []model.Value{{ID: conflicted}}
		}
	}
	err := u.Find(stored, rows)
	for i, ids := range s.earlier {
		if stored[i] == nil {
			stored[i] = ids
		}
	}
	return stored, err
}

// readResult reports whether the INSERT's result shows each row to be stored as it was
// sent. If not, conflicted may be the key of the last stored row that one conflicted with.
func (s *statement) readResult() (kept bool, conflicted sqltype.ID) {
	u, wroteAll := s.upsert, s.DB.RowsAffected == int64(len(s.Rows))
	if u == nil || !u.MySQL { // which conflicts on any unique index, and may count a row that it skipped
		return s.keepsIDs() || wroteAll && u.OnlySkips() && !u.Replaces, 0
	}
	if !s.detects || s.conn.result == nil {
		return false, 0
	}
	switch last, err := s.conn.result.LastInsertId(); {
	case err != nil:
	case last == 0, last > 0 && sqltype.ID(last) == s.sent(len(s.Rows)-1).ID:
		return s.allNew && wroteAll || !s.allNew && len(s.Model.Filled) == 1, 0
	case last < 0:
		return false, sqltype.ID(^last)
	}
	return false, 0
}

// match returns the IDs that RETURNING has for row i, or nil if it cannot tell which
// are the row's. Only MariaDB is trusted to keep the rows in order.
func (s *statement) match(i int) []model.Value {
	c, u, m, sent := s.conn, s.upsert, s.Model, s.sent(i)
	// In a key of several columns, the stored row may differ in another of them.
	possible := c.isWhole() && (len(m.PrimaryFields) <= 1 || !m.FillsKey() || c.idsAt(i)[0] == sent)
	if possible && (len(s.Rows) == 1 || u.MySQL || !s.partial && s.returnedAsSent(i)) {
		return c.idsAt(i)
	}
	if s.newIDs.Has(sent) || u.OnlyConflictsOnKey() || m.FillsKey() && u.OnlySkips() && !u.MySQL { // no other row can return its ID
		if at, ok := c.find(sent, i); ok {
			return c.idsAt(at)
		}
	}
	// The row was not inserted, and neither was the one in its place, so both are inside a partial index.
	if possible && s.allNew && !s.newIDs.Has(c.idsAt(i)[0]) && s.returnedAsSent(i) {
		return c.idsAt(i)
	}
	return nil
}

// returnedAsSent reports whether the returned row in row i's place has exactly its values in the conflict's columns.
func (s *statement) returnedAsSent(i int) bool {
	for _, name := range s.target {
		j := slices.Index(s.conn.columns, name)
		if j < 0 {
			return false
		}
		// A value that does not convert is nil.
		sent, _ := driver.DefaultParameterConverter.ConvertValue(s.upsert.Sent(i, name))
		got, _ := driver.DefaultParameterConverter.ConvertValue(s.conn.cellsAt(i)[j])
		a, isTime := sent.(time.Time)
		if b, _ := got.(time.Time); sent == nil || isTime && !a.Equal(b) || !isTime && !reflect.DeepEqual(sent, got) {
			return false
		}
	}
	return len(s.target) > 0
}

// deliver gives the other columns of RETURNING to the rows that they belong to, and corrects their count.
func (s *statement) deliver(stored [][]model.Value) {
	c, list := s.conn, s.stmt.ReflectValue
	if s.recount {
		inserted := 0
		for i, ids := range stored {
			if ids != nil && ids[0] == s.sent(i) {
				inserted++
			}
		}
		s.setRowsAffected(inserted)
	}
	if !s.asked && !slices.ContainsFunc(c.fields, func(f *schema.Field) bool { return f != nil }) {
		return
	}
	// After Returning{} and DoNothing, GORM leaves only the inserted rows in a slice of structs.
	shrinks := c.returnsAll && !c.isWhole() && s.upsert != nil && s.upsert.OnlySkips() && list.Kind() == reflect.Slice && list.CanSet() && s.Rows[0].Kind() == reflect.Struct
	shrunk, taken := list, make([]bool, c.count)
	if shrinks {
		shrunk = reflect.MakeSlice(list.Type(), 0, c.count) // the caller may hold the old array
	}
	for i, row := range s.Rows {
		id, known := s.sent(i), stored == nil || stored[i] != nil
		if stored != nil && known {
			id = stored[i][0]
		}
		if at, ok := c.find(id, i); ok && known && (c.isWhole() || !taken[at]) { // if it is taken, this row was skipped
			taken[at] = true
			if _ = s.DB.AddError(c.copyTo(row, at)); shrinks {
				shrunk = reflect.Append(shrunk, list.Index(i))
			}
		}
	}
	if shrinks {
		list.Set(shrunk)
	}
}

// setRowsAffected also sets the count that gorm.WithResult asks for, which older versions of GORM lack.
func (s *statement) setRowsAffected(n int) {
	s.DB.RowsAffected = int64(n)
	if result := model.Deref(reflect.ValueOf(s.stmt).Elem().FieldByName("Result")); result.IsValid() {
		result.FieldByName("RowsAffected").SetInt(int64(n))
	}
}
