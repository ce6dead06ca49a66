// Package insert has GORM run one INSERT so that it carries every filled column,
// and learns which IDs each row was stored with.
//
// An upsert may conflict with stored rows, which keep their IDs in place of those
// that it sends. They are read from the INSERT's own result where that tells, and
// the rest are left to package lookup.
package insert

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/lookup"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/sqltype"
)

// A Request is an INSERT whose rows have their IDs.
type Request struct {
	DB       *gorm.DB
	Model    *model.Info
	Catalog  *catalog.Cache
	Rows     []reflect.Value
	SendsIDs bool // whether the INSERT has the model's first filled column
	Added    []AddedColumn
	NewIDs   func(*model.Column) model.IDSet // those that no row had before
}

// An AddedColumn is one that GORM would leave out of the INSERT.
type AddedColumn struct {
	*model.Column
	IDs []sqltype.ID // if the rows have no field for it
}

// A statement is a Request while it runs.
type statement struct {
	Request
	stmt    *gorm.Statement
	clauses []string       // those that GORM was going to build
	asked   bool           // whether the application gave a RETURNING clause
	upsert  *lookup.Upsert // nil for a plain INSERT
	conn    *conn          // nil until it is built

	newIDs  model.IDSet // of the first filled column
	allNew  bool        // whether each row has one of them
	detects bool        // see detectConflict
	recount bool        // see chooseReturning
	target  []string    // see [lookup.Upsert.TargetColumns]
	partial bool
	earlier [][]model.Value // the rows that were there before, if the update may hide them
}

// Run has gormCreate store the rows. It returns what each row's stored row has in the
// filled columns, which is nil if that row cannot be found. If every row was stored as
// it was sent, it may return nothing. The INSERT's own error is left in DB.
func (r Request) Run(gormCreate func(*gorm.DB)) ([][]model.Value, error) {
	var upsert *lookup.Upsert
	if r.SendsIDs {
		upsert = lookup.UpsertOf(r.DB, r.Model, r.Catalog)
	}
	_, asked := r.DB.Statement.Clauses["RETURNING"]
	if upsert == nil && len(r.Added) == 0 && !r.gormMayMisplaceKeys(asked) {
		gormCreate(r.DB)
		return nil, nil
	}
	s := &statement{Request: r, stmt: r.DB.Statement, clauses: r.DB.Statement.BuildClauses, asked: asked, upsert: upsert}
	if !s.execute(gormCreate) {
		return nil, nil
	}
	stored, err := s.storedIDs()
	if err != nil {
		return nil, fmt.Errorf("gormid: find the stored rows of %s after an upsert: %w", r.Model.Name, err)
	}
	s.deliver(stored)
	return stored, nil
}

// CanReturn reports whether the database has RETURNING.
func CanReturn(stmt *gorm.Statement) bool { return slices.Contains(stmt.BuildClauses, "RETURNING") }

// gormMayMisplaceKeys reports whether GORM would hand out RETURNING's rows by their
// position, or overwrite the keys of maps with guesses from LastInsertId.
func (r Request) gormMayMisplaceKeys(asked bool) bool {
	returns := (asked || len(r.Model.FieldsWithDefaultDBValue) > 0) && CanReturn(r.DB.Statement)
	return r.SendsIDs && (r.Rows[0].Kind() == reflect.Map || returns && !r.isOneReadableRow())
}

func (r Request) isOneReadableRow() bool { return len(r.Rows) == 1 && r.Model.Filled[0].Readable }

// execute runs gormCreate with s as the statement's only clause, and leaves the statement as it found it.
// It reports whether there is a result to read.
func (s *statement) execute(gormCreate func(*gorm.DB)) bool {
	const name = "firn:insert"
	stmt, dest, conflict, returning := s.stmt, s.stmt.Dest, s.stmt.Clauses["ON CONFLICT"], s.stmt.Clauses["RETURNING"]
	restore := func(name string, given clause.Clause) {
		if delete(stmt.Clauses, name); given.Expression != nil {
			stmt.Clauses[name] = given
		}
	}
	defer func() {
		if stmt.BuildClauses, stmt.Dest = s.clauses, dest; s.conn != nil {
			stmt.ConnPool = s.conn.ConnPool
		}
		delete(stmt.Clauses, name)
		restore("ON CONFLICT", conflict)
		restore("RETURNING", returning)
	}()
	stmt.Clauses[name], stmt.BuildClauses = clause.Clause{Expression: s}, []string{name}
	gormCreate(s.DB)
	return s.conn != nil && s.DB.Error == nil
}

// Build implements [clause.Expression]. GORM has worked out its clauses by now, so
// Build adjusts them, and then builds them.
func (s *statement) Build(clause.Builder) {
	s.stmt.BuildClauses = s.clauses
	values, _ := s.stmt.Clauses["VALUES"].Expression.(clause.Values)
	for _, added := range s.Added {
		if column := (clause.Column{Name: added.DBName}); !slices.Contains(values.Columns, column) {
			rows := make([][]any, len(s.Rows))
			copy(rows, values.Values)
			for i := range rows {
				if added.IDs != nil {
					rows[i] = append(rows[i], added.Typed(model.Value{ID: added.IDs[i]}))
				} else {
					rows[i] = append(rows[i], added.Typed(added.Get(s.Rows[i])))
				}
			}
			values = clause.Values{Columns: append(values.Columns, column), Values: rows}
			s.stmt.AddClause(values)
		}
	}
	if s.SendsIDs && len(values.Values) == len(s.Rows) && s.DB.Error == nil {
		_ = s.DB.AddError(s.prepare(values))
	}
	s.stmt.Build(s.clauses...)
}

// prepare arranges for the INSERT's result to tell as much as it can.
func (s *statement) prepare(values clause.Values) (err error) {
	u := s.upsert
	if u != nil {
		u.Values = values
		s.newIDs, s.allNew = s.NewIDs(s.Model.Filled[0]), true
		for i := range s.Rows {
			s.allNew = s.allNew && s.newIDs.Has(s.sent(i))
		}
		s.keepStoredNumbers()
	}
	if s.DB.DryRun {
		return nil
	}
	s.conn = &conn{ConnPool: s.stmt.ConnPool, s: s}
	returns := s.chooseReturning()
	if u != nil && !returns {
		s.detectConflict()
	}
	// Only the result of one row, or MariaDB's, is sure to tell every row's key.
	if !s.keepsIDs() && (!returns || len(u.Conflict.Where.Exprs) > 0 || len(s.Rows) > 1 && !u.MySQL) && u.HidesRows() {
		s.earlier, err = u.FindBefore()
	}
	s.stmt.ConnPool = s.conn
	return err
}

// sent returns what a row has in the first filled column.
func (s *statement) sent(row int) model.Value { return s.Model.Filled[0].Get(s.Rows[row]) }

// keepsIDs reports whether each row will be stored with the IDs that it is sent
// with, whatever the table holds. A row that conflicts on its key has the right key.
func (s *statement) keepsIDs() bool {
	return s.upsert == nil || s.upsert.OnlyConflictsOnKey() && (len(s.Model.Filled) == 1 || s.allNew)
}

// keepStoredNumbers stops UpdateAll from replacing a stored row's order number,
// or any filled column but the key, with the one just allocated for it.
func (s *statement) keepStoredNumbers() {
	conflict, _ := s.stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	for _, col := range s.Model.Filled {
		at := slices.IndexFunc(conflict.DoUpdates, func(a clause.Assignment) bool { return a.Column.Name == col.DBName })
		if at < len(s.upsert.Conflict.DoUpdates) { // those after the application's own are UpdateAll's
			continue
		}
		conflict.DoUpdates = slices.Clone(conflict.DoUpdates)
		update, stored := &conflict.DoUpdates[at], clause.Column{Table: s.stmt.Table, Name: col.DBName}
		switch allocated := s.NewIDs(col); {
		case len(allocated) == len(s.Rows):
			update.Value = stored
		case len(allocated) > 0:
			offered := update.Value
			if s.upsert.MySQL {
				offered = clause.Expr{SQL: "VALUES(?)", Vars: []any{update.Column}}
			}
			var values []any
			for _, id := range allocated {
				values = append(values, col.Typed(model.Value{ID: id}))
			}
			update.Value = clause.Expr{SQL: "CASE WHEN ? IN ? THEN ? ELSE ? END", Vars: []any{offered, values, stored, offered}}
		}
		s.stmt.AddClause(conflict)
	}
}

// chooseReturning puts in RETURNING the columns that tell its rows apart, or takes the
// clause out if it would say nothing new. It reports whether the INSERT will have it.
func (s *statement) chooseReturning() bool {
	u, n := s.upsert, len(s.Rows)
	returning, present := s.stmt.Clauses["RETURNING"].Expression.(clause.Returning)
	hasOthers := s.asked || slices.ContainsFunc(returning.Columns, func(c clause.Column) bool { return s.Model.Column(c.Name) == nil })
	switch {
	case !CanReturn(s.stmt):
		return false
	case s.keepsIDs() && !hasOthers && (!present || !s.isOneReadableRow()):
		delete(s.stmt.Clauses, "RETURNING") // GORM believes that the database chooses an integer key
		return false
	case present && (len(returning.Columns) == 0 || returning.Columns[0].Name == "*"):
		s.conn.returnsAll = true
		return true
	case !present:
		// MariaDB returns the rows that it skips too, so RowsAffected has to be put right.
		// That takes new keys, by which to tell them from the others.
		skips := u.OnlySkips()
		s.recount = u.MySQL && skips && s.allNew && n > 1
		if n == 1 && (skips || u.MySQL) || u.MySQL && skips && !s.recount {
			return false // the count of rows will do
		}
	}
	if u != nil && n > 1 {
		s.target, s.partial = u.TargetColumns()
	}
	wanted := slices.Clip(s.target)
	for _, col := range s.Model.Filled {
		wanted = append(wanted, col.DBName)
	}
	for _, name := range wanted {
		if column := (clause.Column{Name: name}); !slices.Contains(returning.Columns, column) {
			returning.Columns, s.conn.added = append(slices.Clip(returning.Columns), column), append(s.conn.added, name)
		}
	}
	s.stmt.Clauses["RETURNING"] = clause.Clause{Name: "RETURNING", Expression: returning}
	return true
}

// detectConflict saves a lookup on MySQL, whose count of rows cannot say whether a row
// conflicted with one that has another key. MySQL does return a number that the update
// clause gives to LAST_INSERT_ID. That is the stored key with its bits flipped, which makes
// it negative, because an AUTO_INCREMENT table otherwise returns the last key that it was sent.
// Vitess merges the numbers of several shards, and lets no update assign a sharding column.
func (s *statement) detectConflict() {
	u, m := s.upsert, s.Model
	conflict, ok := s.stmt.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	if !ok || !u.MySQL || u.Ignores || u.RewritesKeys() || !m.FillsKey() || !m.HasIDNumbers(m.Key.Field) || catalog.ServerIs(s.DB, "Vitess") {
		return
	}
	// The number is set while a column that the update assigns anyway is assigned to itself.
	key, column := clause.Column{Name: m.Key.DBName}, clause.Column{}
	if len(conflict.DoUpdates) == 0 {
		column = key // as GORM's driver does, for want of DO NOTHING
	}
	for _, a := range conflict.DoUpdates {
		if expr, ok := a.Value.(clause.Expr); ok && strings.Contains(strings.ToUpper(expr.SQL), "LAST_INSERT_ID") {
			return // the application has its own use for it
		}
		if field := m.FieldsByDBName[a.Column.Name]; field != nil && slices.Contains(plainTypes, field.GORMDataType) {
			column = a.Column
		}
	}
	if s.detects = column.Name != ""; s.detects {
		conflict.DoUpdates = append(slices.Clip(conflict.DoUpdates), clause.Assignment{
			Column: column,
			Value:  clause.Expr{SQL: "IF(? = VALUES(?) OR LAST_INSERT_ID(~?), ?, ?)", Vars: []any{key, key, key, column, column}},
		})
		s.stmt.AddClause(conflict)
	}
}

// plainTypes are those that pass through MySQL's IF unchanged.
var plainTypes = []schema.DataType{schema.Bool, schema.Int, schema.Uint, schema.String, schema.Time, "bigint"}
