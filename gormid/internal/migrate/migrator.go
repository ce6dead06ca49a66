// Package migrate wraps a driver's migrator, so that it
//
//   - gives no filled key the default "largest key plus one", which can be an ID that Firn has just issued;
//   - takes an ID for whichever 64-bit integer its column is, or refers to;
//   - keeps a column of IDs at 64 bits, whatever its tag says;
//   - leaves no row without a key;
//   - tells the plugin which model each table has.
package migrate

import (
	"errors"
	"fmt"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	gormmigrator "gorm.io/gorm/migrator"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/check"
	"github.com/firnid/firn/gormid/internal/model"
)

// New returns a migrator for db, which it leaves as it is.
func New(db *gorm.DB, models *model.Registry) gorm.Migrator {
	session := db.Session(&gorm.Session{}) // It has its own copy of the configuration.
	savePoints, _ := db.Dialector.(gorm.SavePointerDialectorInterface)
	session.Dialector = dialector{db.Dialector, savePoints, models}
	return session.Migrator()
}

// A dialector keeps a driver's migrator calling this one, which it does through its session.
type dialector struct {
	gorm.Dialector
	gorm.SavePointerDialectorInterface // SQLite rebuilds a table in a nested transaction
	models                             *model.Registry
}

func (d dialector) Migrator(db *gorm.DB) gorm.Migrator {
	return migrator{d.Dialector.Migrator(db), d.models, db}
}

type migrator struct {
	gorm.Migrator
	models *model.Registry
	db     *gorm.DB
}

// BuildIndexOptions is what GORM expects of every migrator, although its interface does not say so.
func (m migrator) BuildIndexOptions(options []schema.IndexOption, stmt *gorm.Statement) []any {
	return m.Migrator.(gormmigrator.BuildIndexOptionsInterface).BuildIndexOptions(options, stmt)
}

// parse returns the schema of a model in the table that is being migrated, or nil for a table's name.
func (m migrator) parse(value any) *schema.Schema {
	stmt := gorm.Statement{DB: m.db}
	if _, isName := value.(string); isName || stmt.ParseWithSpecialTableName(value, m.db.Statement.Table) != nil {
		return nil
	}
	return stmt.Schema
}

// fieldOf returns nil if value is no model, or has no such field.
func (m migrator) fieldOf(value any, name string) *schema.Field {
	if s := m.parse(value); s != nil {
		return s.LookUpField(name)
	}
	return nil
}

// tableOf returns the whole name of a schema's table. GORM drops a part of one that was given to Table.
func (m migrator) tableOf(s *schema.Schema) model.Table {
	if given := model.TableOf(m.db.Statement); given.Name == s.Table {
		return given
	}
	return model.ParseTable(s.Table)
}

func (m migrator) modelOf(s *schema.Schema) *model.Info { return m.models.In(m.db, s, m.tableOf(s)) }

func (m migrator) isFilledKey(field *schema.Field) bool {
	return field != nil && field.PrimaryKey && field.Schema != nil && m.modelOf(field.Schema).Column(field.DBName) != nil
}

// existing describes a field's column. If it cannot, the statement that follows will meet the same error.
func (m migrator) existing(field *schema.Field) catalog.Column {
	if field == nil {
		return catalog.Column{}
	}
	columns, _ := catalog.Read(m.db, m.tableOf(field.Schema))
	return columns.Named(field.DBName)
}

// learn notes a table's model, and fails if the plugin would refuse its rows.
func (m migrator) learn(s *schema.Schema) error {
	if s == nil {
		return nil
	}
	info := m.modelOf(s)
	m.models.Remember(m.db, m.tableOf(s), info)
	return errors.Join(info.Err, check.TextColumns(m.db, info, nil))
}

func (m migrator) CreateTable(values ...any) error {
	for _, value := range values {
		if err := m.learn(m.parse(value)); err != nil {
			return err
		}
	}
	err := m.Migrator.CreateTable(values...)
	for _, value := range values {
		if s := m.parse(value); s != nil && err == nil { // A dropped table may have had its name.
			m.models.Replace(m.tableOf(s), m.modelOf(s))
		}
	}
	return err
}

// RenameTable keeps the table's model known.
func (m migrator) RenameTable(from, to any) error {
	if err := m.Migrator.RenameTable(from, to); err != nil {
		return err
	}
	s, table := m.parse(from), model.ParseTable(fmt.Sprint(to))
	if known := m.models.Known(m.db, model.ParseTable(fmt.Sprint(from))); known != nil {
		s = known.Schema
	}
	if _, isName := to.(string); isName && s != nil {
		m.models.Remember(m.db, table, m.models.In(m.db, s, table))
	}
	return m.learn(m.parse(to))
}

func (m migrator) MigrateColumn(value any, field *schema.Field, column gorm.ColumnType) error {
	if err := m.learn(field.Schema); err != nil {
		return err
	}
	sqlType := strings.ToLower(column.DatabaseTypeName())
	if (sqlType == "bigint" || sqlType == "int8") && m.wouldNarrow(field) {
		m.db.Logger.Warn(m.db.Statement.Context, "gormid: %s.%s is not migrated, because its type or tag would narrow a BIGINT that may hold IDs; "+
			"make it an int64 with no size or type tag", field.Schema.Name, field.Name)
		return nil
	}
	// SQLite would rebuild the table, and lose its triggers, to give an integer another name.
	if m.db.Name() == "sqlite" && isBigint(field) && sqlType == "integer" {
		same := *field
		same.DataType = "integer"
		field = &same
	}
	return m.Migrator.MigrateColumn(value, field, column)
}

// wouldNarrow reports whether a field asks for fewer than 64 bits, although "firn check" may have widened it for IDs.
func (m migrator) wouldNarrow(field *schema.Field) bool {
	if m.db.Name() == "sqlite" || field.Schema == nil || field.IgnoreMigration || !catalog.NarrowType.MatchString(m.Migrator.FullDataTypeOf(field).SQL+" ") {
		return false
	}
	info := m.modelOf(field.Schema)
	own := info.FieldsByDBName[field.DBName] // GORM parses a model again for each table that it is given
	return own != nil && info.MayHoldIDs(own) || referredField(field) != nil || strings.HasSuffix(field.DBName, "_by")
}

// isBigint reports whether a field has the column type of an ID, its own or that of the key it refers to.
func isBigint(field *schema.Field) bool {
	return field.DataType == "bigint" && field.TagSettings["TYPE"] == ""
}

// referredField returns the key that a field refers to, or nil.
func referredField(field *schema.Field) *schema.Field {
	if field.Schema == nil {
		return nil
	}
	for _, rel := range field.Schema.Relationships.Relations { // with those of its parents
		for _, ref := range rel.References {
			if ref.PrimaryKey != nil && ref.ForeignKey.Schema.ModelType == field.Schema.ModelType && ref.ForeignKey.DBName == field.DBName {
				return ref.PrimaryKey
			}
		}
	}
	return nil
}

// FullDataTypeOf returns the definition of a new column. On PostgreSQL that is the
// driver's, since a sequence ignores the keys that are stored.
func (m migrator) FullDataTypeOf(field *schema.Field) clause.Expr {
	switch m.db.Name() {
	case "mysql":
		return m.mysqlDefinition(field, catalog.Column{})
	case "sqlite":
		return m.sqliteDefinition(field)
	}
	return m.Migrator.FullDataTypeOf(field)
}

// AddColumn lets auto-increment number the rows that are there, before it takes that away.
func (m migrator) AddColumn(value any, name string) error {
	field := m.fieldOf(value, name)
	if m.isFilledKey(field) && !field.IgnoreMigration && !field.AutoIncrement && field.DefaultValue == "" {
		var rows []int
		table := m.tableOf(field.Schema).String()
		if err := m.db.Session(&gorm.Session{NewDB: true}).Raw("SELECT 1 FROM ? LIMIT 1", clause.Table{Name: table}).Find(&rows).Error; err != nil {
			return err
		} else if len(rows) > 0 {
			return fmt.Errorf("gormid: the rows of %s would have no key: add the BIGINT column %s yourself, number them, and make it the primary key", table, field.DBName)
		}
	}
	if err := m.Migrator.AddColumn(value, name); err != nil || !m.mysqlMisdefines(field) {
		return err
	}
	if definition := m.FullDataTypeOf(field); definition.SQL != m.Migrator.FullDataTypeOf(field).SQL {
		return m.modify(field, definition)
	}
	return nil
}

func (m migrator) AlterColumn(value any, name string) error {
	field := m.fieldOf(value, name)
	if m.mysqlMisdefines(field) {
		return m.modify(field, m.mysqlDefinition(field, m.existing(field)))
	}
	// The driver would make a key the rowid, or replace its default, and it has 64 bits already.
	if m.isFilledKey(field) && field.GORMDataType != schema.String {
		if sqlType := m.existing(field).Type; sqlType == "bigint" || m.db.Name() == "sqlite" && strings.Contains(sqlType, "int") {
			return nil
		}
	}
	return m.keepingTriggers(m.Migrator.AlterColumn, value, name)
}
