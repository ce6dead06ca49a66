// Package check refuses statements that would spoil an ID or match the wrong rows,
// and corrects the conditions that it can.
package check

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gorm.io/gorm"
	"gorm.io/gorm/callbacks"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/internal/jsonnum"
	"github.com/firnid/firn/sqltype"
)

// A Checker checks the statements of one GORM handle. It is safe for concurrent use.
// Each method takes the statement's model, which may be nil.
type Checker struct {
	Models  *model.Registry
	Catalog *catalog.Cache
	warned  sync.Map // by *model.Info
}

// Create checks the model and the table of a Create, before anything is written.
func (c *Checker) Create(db *gorm.DB, m *model.Info) error {
	if m == nil {
		return nil
	}
	c.warnOfRedefinedKey(db, m)
	return c.refuseTextColumns(db, m, model.TableOf(db.Statement))
}

// Insert checks the values of a Create once its hooks have run.
func (c *Checker) Insert(db *gorm.DB, m *model.Info) error {
	if err := c.refuseNullKeys(db, m); err != nil || m == nil {
		return err
	}
	conflict, _ := db.Statement.Clauses["ON CONFLICT"].Expression.(clause.OnConflict)
	return cmp.Or(checkAssignments(m, conflict.DoUpdates), checkMaps(db.Statement, m, true))
}

// FixText says what to do about an ID that is a number in its field, and text in its column.
const FixText = "make the column a BIGINT, or make the field a string (a key also needs the tag `firn:\"fill\"`)"

// TextColumns fails if MySQL keeps one of a model's IDs as text, by its tag or in columns. MySQL
// compares text with a number as floats, so a condition on one ID would match its neighbours too.
func TextColumns(db *gorm.DB, m *model.Info, columns catalog.Columns) error {
	for _, field := range m.NumberFields {
		for _, sqlType := range [...]string{field.TagSettings["TYPE"], columns.Named(field.DBName).Type} {
			if catalog.IsText(sqlType) && db.Name() == "mysql" {
				return fmt.Errorf("gormid: %s.%s is a number in a %s column, in which MySQL cannot tell neighbouring IDs apart: %s", m.Name, field.Name, sqlType, FixText)
			}
		}
	}
	return nil
}

func (c *Checker) refuseTextColumns(db *gorm.DB, m *model.Info, table model.Table) error {
	if len(m.NumberFields) == 0 || db.Name() != "mysql" {
		return nil
	}
	return c.checkColumns(db, table, func(columns catalog.Columns) error { return TextColumns(db, m, columns) })
}

// checkColumns reads a table's columns again before it refuses them, since the table may have been changed.
func (c *Checker) checkColumns(db *gorm.DB, table model.Table, check func(catalog.Columns) error) error {
	if check(c.columnsOf(db, table)) == nil {
		return nil
	}
	columns, _ := c.Catalog.Read(db, table, 0)
	return check(columns)
}

// columnsOf reads a table's columns once. If it cannot, the statement will meet the same error.
func (c *Checker) columnsOf(db *gorm.DB, table model.Table) catalog.Columns {
	if db.Statement.SQL.Len() > 0 { // raw SQL, which may be about any table
		return nil
	}
	columns, _ := c.Catalog.Read(db, table, math.MaxInt64)
	return columns
}

// refuseNullKeys fails if SQLite would store NULL in a key that the plugin does not know
// of, as it does in a table that GORM's own AutoMigrate made for an ID type.
func (c *Checker) refuseNullKeys(db *gorm.DB, m *model.Info) error {
	table := model.TableOf(db.Statement)
	knowsKey := m != nil && (m.Key != nil || len(m.PrimaryFields) > 0 && model.ParseTable(m.Table) == table)
	if db.Name() != "sqlite" || knowsKey || m != nil && c.Models.MissingKey(db, m, table) != nil {
		return nil
	}
	return c.checkColumns(db, table, func(columns catalog.Columns) error {
		for name, column := range columns {
			if column.NullableKey && column.Type == "bigint" && !column.HasDefault && sendsNull(db, name) {
				return fmt.Errorf("gormid: a row for %s has no %s: to have it filled, name the table's model in gormid.WithModels, "+
					"or migrate it with gormid.Migrator: %w", table, name, gorm.ErrPrimaryKeyRequired)
			}
		}
		return nil
	})
}

// sendsNull reports whether a row of a Create has nothing for a column, whose name may be in any case.
func sendsNull(db *gorm.DB, column string) bool {
	stmt, trial := db.Statement, db.Session(&gorm.Session{NewDB: true, Initialized: true}).Statement
	trial.Schema, trial.Dest, trial.ReflectValue, trial.Selects, trial.Omits = stmt.Schema, stmt.Dest, stmt.ReflectValue, stmt.Selects, stmt.Omits
	values := callbacks.ConvertToCreateValues(trial)
	at := slices.IndexFunc(values.Columns, func(c clause.Column) bool { return strings.EqualFold(c.Name, column) })
	return slices.ContainsFunc(values.Values, func(row []any) bool {
		return at < 0 || !model.Deref(reflect.ValueOf(row[at])).IsValid() || reflect.DeepEqual(row[at], clause.Expr{SQL: "NULL"})
	})
}

// warnOfRedefinedKey logs, once, a key that is not filled and may be a `type UserID sqltype.ID`,
// which reflection cannot tell from a `type UserID int64`.
func (c *Checker) warnOfRedefinedKey(db *gorm.DB, m *model.Info) {
	key := m.PrioritizedPrimaryField
	if key == nil || m.Key != nil || key.TagSettings["AUTOINCREMENT"] != "" {
		return
	}
	if t := key.IndirectFieldType; t.Kind() == reflect.Int64 && t.PkgPath() != "" && !model.WrapsID(t) && model.Tag(key) == "" {
		if _, again := c.warned.LoadOrStore(m, true); !again {
			db.Logger.Warn(db.Statement.Context, "gormid: %s.%s is not filled. If you wrote `type %s sqltype.ID`, which drops the ID's methods, "+
				"use sqltype.Of[%s]; if not, tag the field `firn:\"-\"`", m.Name, key.Name, t.Name(), m.Name)
		}
	}
}

// checkValue checks a value for the field or column of that name. GORM passes the
// values of a map to the driver as they are, so no Scan or Value method sees them.
func checkValue(m *model.Info, name string, value any) error {
	field, err := m.LookUpField(name), checkNotRounded(value)
	if field != nil && m.HasIDNumbers(field) {
		err = checkID(value)
	}
	if err == nil || field == nil || !m.MayHoldIDs(field) {
		return nil
	}
	return fmt.Errorf("gormid: %s.%s: %w", m.Name, field.Name, err)
}

// checkID refuses what an ID's Scan would.
func checkID(value any) error {
	if _, ok := value.(gorm.Valuer); ok {
		return nil
	}
	converted, err := driver.DefaultParameterConverter.ConvertValue(value)
	if err != nil {
		return nil //nolint:nilerr // an SQL expression, or something for the driver to refuse
	}
	if _, ok := value.(float32); ok { // it is exact for fewer digits than it now seems to be
		converted = value
	}
	return new(sqltype.ID).Scan(converted)
}

// checkNotRounded refuses only a float that is too large to be exact, as an ID is
// that has been through a map[string]any.
func checkNotRounded(value any) error {
	if v := model.Deref(reflect.ValueOf(value)); v.CanFloat() && math.Abs(v.Float()) > jsonnum.MaxSafe {
		return new(sqltype.ID).Scan(v.Float())
	}
	return nil
}

func checkAssignments(m *model.Info, set clause.Set) error {
	for _, a := range set {
		if err := checkValue(m, a.Column.Name, a.Value); err != nil {
			return err
		}
	}
	return nil
}

// checkMaps checks the entries that a statement will write, if its rows are maps.
func checkMaps(stmt *gorm.Statement, m *model.Info, creates bool) error {
	for _, row := range model.Maps(stmt) {
		for name, value := range row {
			if err := checkValue(m, name, value); err != nil && writes(stmt, m, name, creates) &&
				(!creates || m.Column(m.LookUpField(name).DBName) == nil || model.ValueOf(value) != model.Value{}) { // a blank asks for a new ID
				return err
			}
		}
	}
	return nil
}

func writes(stmt *gorm.Statement, m *model.Info, name string, creates bool) bool {
	if stmt.Schema != nil {
		name = m.LookUpField(name).DBName
	}
	return model.SelectionOf(stmt, creates, !creates).Includes(name)
}

// Update checks the conditions and the values of an Update.
func (c *Checker) Update(db *gorm.DB, m *model.Info) error {
	if err := c.Conditions(db, m); err != nil || m == nil {
		return err
	}
	stmt := db.Statement
	if set, ok := stmt.Clauses["SET"].Expression.(clause.Set); ok {
		return checkAssignments(m, set)
	}
	changes := model.Deref(reflect.ValueOf(stmt.Dest))
	if changes.Kind() != reflect.Struct || changes.Type() == m.ModelType {
		return checkMaps(stmt, m, false)
	}
	other, err := model.Parse(db, changes.Type()) // a struct of another type, such as a request's body
	if err != nil {
		return nil //nolint:nilerr // GORM does without its schema too
	}
	for _, name := range m.DBNames {
		if field := other.LookUpField(name); field != nil && m.MayHoldIDs(m.FieldsByDBName[name]) {
			value, zero := field.ValueOf(stmt.Context, changes)
			if err := checkValue(m, name, value); err != nil && !zero && writes(stmt, m, name, false) {
				return err
			}
		}
	}
	return nil
}
