package create

import (
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"gorm.io/gorm"

	"github.com/firnid/firn/gormid/internal/insert"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// readRows lists the structs or maps that the statement inserts, in its order.
func (c *call) readRows() error {
	v, m := c.stmt.ReflectValue, c.model
	if !v.IsValid() {
		return fmt.Errorf("gormid: Create was given nil for a %s: %w", m.Name, gorm.ErrInvalidValue)
	}
	c.rows = c.rows[:0]
	t, n := v.Type(), 1
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Array {
		t, n = t.Elem(), v.Len()
	}
	if t == reflect.TypeFor[map[string]any]() {
		c.rows = slices.Grow(c.rows, n)
		for _, row := range model.Maps(c.stmt) {
			c.rows = append(c.rows, reflect.ValueOf(row))
		}
	} else {
		c.rows = m.AppendStructs(c.rows, v)
	}
	if len(c.rows) != n && (m.HasColumns() || c.tableKey != nil) {
		return fmt.Errorf("gormid: a %s given to Create holds a nil, or is not a %s (for another type use Table, not Model): %w", v.Type(), m.Name, gorm.ErrInvalidData)
	}
	return nil
}

// selection spares GORM's work if nothing can be left out.
func (c *call) selection() model.Selection {
	readOnly := func(col *model.Column) bool { return col != nil && !col.Creatable }
	if len(c.stmt.Selects)+len(c.stmt.Omits) == 0 && !readOnly(c.model.Key) && !slices.ContainsFunc(c.model.Filled, readOnly) {
		return model.Selection{}
	}
	return model.SelectionOf(c.stmt, true, false)
}

// sends reports whether the INSERT is to have a filled column. One that a Select leaves
// out is sent anyway. So is a key that is omitted or read-only, with a new ID as under
// auto-increment, unless a tag names the database's default.
func sends(col *model.Column, chosen model.Selection) bool {
	return !chosen.Omits(col.DBName) || col.PrimaryKey && (col.DefaultValue == "" || col.DefaultValueInterface != nil)
}

// fillAll gives each row an ID in every filled column, and returns the columns that GORM would not send.
func (c *call) fillAll() (added []insert.AddedColumn, err error) {
	m := c.model
	// A hook or a plugin may have moved the rows, or changed the selection.
	if err := c.readRows(); err != nil || len(c.rows) == 0 {
		return nil, err
	}
	chosen := c.selection()
	for _, col := range m.Filled {
		if !sends(col, chosen) {
			c.takeBack(col) // if a hook omitted it
		} else if err := c.fill(col, c.rows, chosen); err != nil {
			return nil, err
		} else if !chosen.Includes(col.DBName) {
			added = append(added, insert.AddedColumn{Column: col})
		}
	}
	if key := m.Key; key != nil && !m.FillsKey() {
		if chosen.Omits(key.DBName) || slices.ContainsFunc(c.rows, key.IsZero) {
			return nil, errKeyRequired(m)
		} else if !chosen.Includes(key.DBName) {
			added = append(added, insert.AddedColumn{Column: key})
		}
	}
	if c.tableKey != nil {
		ids, err := c.draw(c.tableKey, c.rows, len(c.rows))
		return append(added, insert.AddedColumn{Column: c.tableKey, IDs: ids}), err
	}
	return added, nil
}

func errKeyRequired(m *model.Info) error {
	advice := "is not filled because of its tag, its table or its parent; set it, or if the database supplies it, tag it `gorm:\"default:(-)\"`"
	if !model.WrapsID(m.Key.IndirectFieldType) {
		advice = "is tagged autoIncrement:false; add the tag `firn:\"-\"` if zero is a real key, or `firn:\"fill\"` if it should get an ID"
	}
	return fmt.Errorf("gormid: %s.%s is zero or omitted, and %s: %w", m.Name, m.Key.Name, advice, gorm.ErrPrimaryKeyRequired)
}

// fill gives an ID to each of rows that lacks one in col. If col is omitted, what the rows came with does not count.
func (c *call) fill(col *model.Column, rows []reflect.Value, chosen model.Selection) error {
	n, omitted := 0, chosen.Omits(col.DBName)
	for _, row := range rows {
		old := col.Get(row)
		if old != (model.Value{}) && (!omitted || c.allocated(col).Has(old)) {
			continue
		}
		if n++; !model.Writable(row) {
			return fmt.Errorf("gormid: cannot set %s.%s: pass Create a pointer, a slice or a map that is not nil: %w", c.model.Name, col.Name, gorm.ErrInvalidValue)
		}
		if old != (model.Value{}) {
			c.replace(col, row, old, model.Value{})
		}
	}
	ids, err := c.draw(col, rows, n)
	if err != nil || n == 0 {
		return err
	}
	at := slices.Index(c.model.Filled, col)
	c.journal, c.newIDs[at] = slices.Grow(c.journal, n), c.newIDs[at].With(ids...)
	for _, row := range rows {
		if n == len(rows) || col.IsZero(row) {
			c.put(col, row, model.Value{ID: ids[0]})
			c.journal = append(c.journal, change{row: row, col: col, allocated: ids[0]})
			ids = ids[1:]
		}
	}
	return nil
}

// allocated returns the IDs that this call gave to a filled column.
func (c *call) allocated(col *model.Column) model.IDSet {
	return c.newIDs[slices.Index(c.model.Filled, col)]
}

// put sets a column in a row; the zero value clears it.
func (c *call) put(col *model.Column, row reflect.Value, value model.Value) {
	if row.Kind() == reflect.Map {
		// Without RETURNING, GORM gives a map an integer key as LastInsertId does.
		col.PutInMap(row.Interface().(map[string]any), value, c.stmt.Schema == nil || !insert.CanReturn(c.stmt))
	} else {
		col.Put(row, value)
	}
}

// KeyEarly fills the key of the row whose hook is running, and returns it.
func KeyEarly(tx *gorm.DB) (sqltype.ID, error) {
	var c *call
	if tx != nil && tx.Statement != nil {
		c = callOf(tx.Statement)
	}
	if c == nil || !c.creates || !c.model.FillsKey() || len(c.rows) == 0 || !sends(c.model.Key, c.selection()) {
		return 0, errors.New("gormid: Key needs the tx of a BeforeCreate hook, of a model whose key the plugin fills")
	}
	row := c.stmt.ReflectValue
	if row.Kind() == reflect.Slice || row.Kind() == reflect.Array {
		if c.stmt.CurDestIndex >= row.Len() {
			return 0, errors.New("gormid: Key was called after the hooks: call it in BeforeCreate")
		}
		row = model.Deref(row.Index(c.stmt.CurDestIndex))
	}
	if !c.inserted { // afterwards, a new key would be in no row
		if err := c.fill(c.model.Key, []reflect.Value{row}, c.selection()); err != nil {
			return 0, err
		}
	}
	key := c.model.Key.Get(row)
	if key.Text != "" {
		return sqltype.Parse(key.Text)
	}
	return key.ID, nil
}

// A preallocation holds IDs that no row has yet. A call shares it with its associations.
type preallocation struct {
	mu  sync.Mutex              // hooks may pass their context to other goroutines
	ids map[string][]sqltype.ID // by the name of their source
}

// take removes up to n IDs.
func (p *preallocation) take(source string, n int) []sqltype.ID {
	p.mu.Lock()
	defer p.mu.Unlock()
	ids := p.ids[source]
	n = min(n, len(ids))
	p.ids[source] = ids[n:]
	return ids[:n:n]
}

// preallocate gets the IDs that the rows and their associations will need. Once
// GORM's transaction has begun, it may hold the pool's last connection or SQLite's
// write lock, and a Source that had to ask its store would wait in vain.
func (c *call) preallocate() (err error) {
	if c.scope != nil {
		c.preallocated = c.scope.preallocated // its root has done this
		return nil
	}
	needed, chosen := map[string]int{}, c.selection()
	need := func(col *model.Column, rows []reflect.Value, all bool) {
		if col == nil || col.ByTable != nil {
			return
		}
		n := len(rows)
		for i := 0; !all && i < len(rows); i++ {
			if !col.IsZero(rows[i]) {
				n--
			}
		}
		needed[col.Source] += n
	}
	for _, col := range c.model.Filled {
		if c.creates && sends(col, chosen) {
			need(col, c.rows, chosen.Omits(col.DBName))
		}
	}
	need(c.tableKey, c.rows, true)
	if !c.db.SkipDefaultTransaction && !inTransaction(c.stmt) && c.hasAssociations() {
		needAll := func(m *model.Info, rows []reflect.Value, all bool) {
			for _, col := range m.Filled {
				need(col, rows, all)
			}
			need(c.models.MissingKey(c.db, m, model.ParseTable(m.Table)), rows, true)
		}
		c.models.Walk(c.db, c.model, c.rows, chosen, func(l model.Link) {
			if needAll(l.Model, l.To, false); l.JoinTable != nil { // GORM has yet to make its rows
				needAll(c.models.Of(c.db, l.JoinTable), l.To, true)
			}
		})
	}
	c.preallocated = &preallocation{ids: map[string][]sqltype.ID{}}
	for source, n := range needed {
		if c.preallocated.ids[source], err = c.allocate(source, n); err != nil {
			return err
		}
	}
	return nil
}

// draw returns IDs that fit col for the n of rows that have none. It is the one place that
// keys come from, and asks the Source only for rows that were not foreseen, such as a hook's.
func (c *call) draw(col *model.Column, rows []reflect.Value, n int) (ids []sqltype.ID, err error) {
	if col.ByTable != nil {
		ids, err = c.drawByTable(col, rows)
	} else if ids = c.preallocated.take(col.Source, n); len(ids) < n {
		var more []sqltype.ID
		more, err = c.allocate(col.Source, n-len(ids))
		ids = slices.Concat(ids, more)
	}
	if err != nil {
		return nil, err
	}
	return ids, col.CheckIDs(ids)
}

// drawByTable shows every row to a source that continues after the keys that are preset.
func (c *call) drawByTable(col *model.Column, rows []reflect.Value) (ids []sqltype.ID, err error) {
	table := model.TableOf(c.stmt).String()
	if largest, err := c.largestKey(table, col); err != nil {
		return nil, fmt.Errorf("gormid: read the largest key of %s: %w", table, err)
	} else if largest > 0 {
		_, _ = col.ByTable.KeyFor(table, largest) // It only notes a preset key.
	}
	for _, row := range rows {
		var preset model.Value
		if col != c.tableKey {
			preset = col.Get(row)
		}
		id, err := col.ByTable.KeyFor(table, preset.ID)
		if err != nil {
			return nil, fmt.Errorf("gormid: get a key for %s: %w", table, err)
		}
		if preset == (model.Value{}) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// largestKey counts the rows that the source has not seen, such as fixtures in raw SQL.
func (c *call) largestKey(table string, col *model.Column) (sqltype.ID, error) {
	if c.db.DryRun {
		return 0, nil
	}
	var largest sql.NullString
	query := fmt.Sprintf("SELECT max(%s) FROM %s", c.stmt.Quote(col.DBName), c.stmt.Quote(table))
	err := c.stmt.ConnPool.QueryRowContext(c.stmt.Context, query).Scan(&largest)
	id, _ := sqltype.Parse(largest.String) // zero if there is none, or a text key is no number
	return id, err
}

func (c *call) allocate(source string, n int) (ids []sqltype.ID, err error) {
	if ids = make([]sqltype.ID, n); n == 1 {
		ids[0], err = c.models.Sources[source].Next(c.stmt.Context)
	} else if n > 1 {
		err = c.models.Sources[source].Fill(c.stmt.Context, ids)
	}
	if err != nil {
		return nil, fmt.Errorf("gormid: get IDs for %s: %w", c.model.Name, err)
	}
	return ids, nil
}
