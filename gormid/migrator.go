package gormid

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	gormmigrator "gorm.io/gorm/migrator"
	"gorm.io/gorm/schema"
)

// A migrator is a driver's, except that it
//
//   - gives no filled key the default "largest key plus one", which can be an ID that Firn has just issued;
//   - takes an ID for whichever 64-bit integer its column is, or refers to;
//   - tells the plugin which model each table has.
//
// The driver's AutoMigrate reaches these methods through db.Migrator.
type migrator struct {
	gorm.Migrator
	in *installation
	db *gorm.DB
}

// BuildIndexOptions is what GORM expects of every migrator, although its interface does not say so.
func (m migrator) BuildIndexOptions(options []schema.IndexOption, stmt *gorm.Statement) []any {
	return m.Migrator.(gormmigrator.BuildIndexOptionsInterface).BuildIndexOptions(options, stmt)
}

// parse returns the schema of a model in the table that is being migrated, or nil for a table's name.
func (m migrator) parse(value any) *schema.Schema {
	stmt := gorm.Statement{DB: m.db}
	if stmt.ParseWithSpecialTableName(value, m.db.Statement.Table) != nil {
		return nil
	}
	return stmt.Schema
}

// learn notes a table's model, and fails if the plugin would refuse its rows.
func (m migrator) learn(s *schema.Schema) error {
	if s == nil {
		return nil
	}
	model := m.in.modelOf(m.db, s)
	m.in.remember(m.db, s.Table, model)
	return errors.Join(model.err, model.textErr)
}

func (m migrator) CreateTable(values ...any) error {
	for _, value := range values {
		if err := m.learn(m.parse(value)); err != nil {
			return err
		}
	}
	return m.Migrator.CreateTable(values...)
}

func (m migrator) MigrateColumn(value any, field *schema.Field, column gorm.ColumnType) error {
	if err := m.learn(field.Schema); err != nil {
		return err
	}
	// SQLite would rebuild the table, and lose its triggers, to give an integer another name.
	if m.db.Name() == "sqlite" && isBigint(field) && strings.EqualFold(column.DatabaseTypeName(), "integer") {
		same := *field
		same.DataType = "integer"
		field = &same
	}
	return m.Migrator.MigrateColumn(value, field, column)
}

// isBigint reports whether a field has the column type of an ID, its own or that of the key it refers to.
func isBigint(field *schema.Field) bool {
	return field.DataType == "bigint" && field.TagSettings["TYPE"] == ""
}

func (m migrator) isFilledKey(field *schema.Field) bool {
	return field.PrimaryKey && field.Schema != nil && m.in.modelOf(m.db, field.Schema).column(field.DBName) != nil
}

var (
	autoIncrement = regexp.MustCompile(`(?i)\s+auto_?increment\b`)
	sqliteRowid   = regexp.MustCompile(`(?i)^integer\b`)
)

// FullDataTypeOf returns the definition of a new column. On PostgreSQL that is the
// driver's, since a sequence ignores the keys that are stored.
func (m migrator) FullDataTypeOf(field *schema.Field) clause.Expr {
	switch m.db.Name() {
	case "mysql":
		return m.mysqlDefinition(field, nil)
	case "sqlite":
		definition := m.Migrator.FullDataTypeOf(field)
		if m.isFilledKey(field) {
			// SQLite fills a key whose type is "integer", and stores NULL in any other.
			definition.SQL = sqliteRowid.ReplaceAllString(autoIncrement.ReplaceAllString(definition.SQL, ""), "bigint")
			if !field.NotNull {
				definition.SQL += " NOT NULL"
			}
		}
		return definition
	}
	return m.Migrator.FullDataTypeOf(field)
}

// mysqlDefinition defines a column. If it exists, it keeps its sign and its AUTO_INCREMENT,
// on which older instances of the application may depend.
func (m migrator) mysqlDefinition(field *schema.Field, existing gorm.ColumnType) clause.Expr {
	defined := *field
	// A foreign key must have the sign of its key, and gorm.Model made that unsigned.
	if isBigint(field) && (isUnsigned(existing) || existing == nil && isUnsigned(m.referredColumn(field))) {
		defined.DataType = "bigint unsigned"
	}
	if !m.isFilledKey(field) {
		return m.Migrator.FullDataTypeOf(&defined)
	}
	defined.AutoIncrement = isAutoIncrement(existing)
	definition := m.Migrator.FullDataTypeOf(&defined)
	if !defined.AutoIncrement {
		definition.SQL = autoIncrement.ReplaceAllString(definition.SQL, "")
	}
	return definition
}

func isAutoIncrement(column gorm.ColumnType) bool {
	if column == nil {
		return false
	}
	counts, _ := column.AutoIncrement()
	return counts
}

func isUnsigned(column gorm.ColumnType) bool {
	if column == nil {
		return false
	}
	sqlType, _ := column.ColumnType()
	return strings.Contains(sqlType, "unsigned")
}

// referredColumn returns the existing key that a field refers to, or nil.
func (m migrator) referredColumn(field *schema.Field) gorm.ColumnType {
	if field.Schema == nil {
		return nil
	}
	for _, rel := range field.Schema.Relationships.Relations { // with those of its parents
		for _, ref := range rel.References {
			if ref.PrimaryKey != nil && ref.ForeignKey.Schema.ModelType == field.Schema.ModelType && ref.ForeignKey.DBName == field.DBName {
				return m.existingColumn(ref.PrimaryKey)
			}
		}
	}
	return nil
}

func (m migrator) existingColumn(field *schema.Field) gorm.ColumnType {
	db := m.db.Session(&gorm.Session{NewDB: true})
	db.DryRun = false                               // as GORM reads the schema even then
	columns, _ := columnsOf(db, field.Schema.Table) // the statement that follows will meet the same error
	return columns[field.DBName]
}

// columnsOf returns the columns of a table, by name, or nil if there is no such table.
func columnsOf(db *gorm.DB, table string) (map[string]gorm.ColumnType, error) {
	if !db.Migrator().HasTable(table) {
		return nil, nil
	}
	types, err := db.Migrator().ColumnTypes(table)
	columns := make(map[string]gorm.ColumnType, len(types))
	for _, column := range types {
		columns[column.Name()] = column
	}
	return columns, err
}

// mysqlField returns a field that the MySQL driver's AddColumn and AlterColumn would
// define wrongly, since they do not go through db.Migrator. Otherwise it returns nil.
func (m migrator) mysqlField(value any, name string) *schema.Field {
	if s := m.parse(value); s != nil && m.db.Name() == "mysql" {
		if field := s.LookUpField(name); field != nil && !field.IgnoreMigration && (isBigint(field) || m.isFilledKey(field)) {
			return field
		}
	}
	return nil
}

// AddColumn lets AUTO_INCREMENT number the rows that are there, before it takes that away.
func (m migrator) AddColumn(value any, name string) error {
	if err := m.Migrator.AddColumn(value, name); err != nil {
		return err
	}
	field := m.mysqlField(value, name)
	if field == nil {
		return nil
	}
	if definition := m.FullDataTypeOf(field); definition.SQL != m.Migrator.FullDataTypeOf(field).SQL {
		return m.modify(field, definition)
	}
	return nil
}

func (m migrator) AlterColumn(value any, name string) error {
	if field := m.mysqlField(value, name); field != nil {
		return m.modify(field, m.mysqlDefinition(field, m.existingColumn(field)))
	}
	if m.isSQLiteKey(value, name) {
		return nil // The driver would make it the rowid, and it has 64 bits already.
	}
	return m.Migrator.AlterColumn(value, name)
}

// RenameColumn undoes the AUTO_INCREMENT that the MySQL driver adds where it defines the column again, as on MariaDB.
func (m migrator) RenameColumn(value any, oldName, newName string) error {
	if err := m.learn(m.parse(value)); err != nil { // The table's key may have a new name.
		return err
	}
	field := cmp.Or(m.mysqlField(value, newName), m.mysqlField(value, oldName))
	if field == nil {
		return m.Migrator.RenameColumn(value, oldName, newName)
	}
	column := func(name string) gorm.ColumnType {
		return m.existingColumn(cmp.Or(field.Schema.LookUpField(name), &schema.Field{Schema: field.Schema, DBName: name}))
	}
	before := column(oldName)
	if err := m.Migrator.RenameColumn(value, oldName, newName); err != nil {
		return err
	}
	if after := column(newName); isAutoIncrement(after) && !isAutoIncrement(before) {
		renamed := *field
		renamed.DBName = after.Name()
		return m.modify(&renamed, m.mysqlDefinition(field, before))
	}
	return nil
}

// isSQLiteKey reports whether a filled key is an integer, both in its model and in SQLite's table.
func (m migrator) isSQLiteKey(value any, name string) bool {
	s := m.parse(value)
	if s == nil || m.db.Name() != "sqlite" {
		return false
	}
	field := s.LookUpField(name)
	if field == nil || !m.isFilledKey(field) || field.GORMDataType == schema.String {
		return false
	}
	column := m.existingColumn(field)
	return column != nil && strings.Contains(strings.ToLower(column.DatabaseTypeName()), "int")
}

func (m migrator) modify(field *schema.Field, definition clause.Expr) error {
	var table any = clause.Table{Name: field.Schema.Table}
	if expr := m.db.Statement.TableExpr; expr != nil {
		table = *expr
	}
	return m.db.Exec("ALTER TABLE ? MODIFY COLUMN ? ?", table, clause.Column{Name: field.DBName}, definition).Error
}
