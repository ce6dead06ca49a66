package gormid

import (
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
//   - keeps a column of IDs at 64 bits, whatever its tag says;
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
	if m.wouldNarrow(field, column) {
		m.db.Logger.Warn(m.db.Statement.Context, "gormid: %s.%s is not migrated, because its type or tag would narrow a BIGINT that may hold IDs; "+
			"make it an int64 with no size or type tag", field.Schema.Name, field.Name)
		return nil
	}
	// SQLite would rebuild the table, and lose its triggers, to give an integer another name.
	if m.db.Name() == "sqlite" && isBigint(field) && strings.EqualFold(column.DatabaseTypeName(), "integer") {
		same := *field
		same.DataType = "integer"
		field = &same
	}
	return m.Migrator.MigrateColumn(value, field, column)
}

// wouldNarrow reports whether a field asks for fewer bits than its column has, if "firn check" may have widened that for IDs.
func (m migrator) wouldNarrow(field *schema.Field, column gorm.ColumnType) bool {
	if m.db.Name() == "sqlite" || field.Schema == nil || field.IgnoreMigration || !isBigintColumn(column) || !narrowType.MatchString(m.Migrator.FullDataTypeOf(field).SQL+" ") {
		return false
	}
	return m.in.modelOf(m.db, field.Schema).idColumns[field.DBName] != nil || referredField(field) != nil || strings.HasSuffix(field.DBName, "_by")
}

func isBigintColumn(column gorm.ColumnType) bool {
	sqlType := strings.ToLower(column.DatabaseTypeName())
	return sqlType == "bigint" || sqlType == "int8"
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

// existingColumn returns nil if there is no such field, table or column.
func (m migrator) existingColumn(field *schema.Field) gorm.ColumnType {
	if field == nil {
		return nil
	}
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

func (m migrator) AlterColumn(value any, name string) error {
	if field := m.mysqlField(value, name); field != nil {
		return m.modify(field, m.mysqlDefinition(field, m.existingColumn(field)))
	}
	if m.isSQLiteKey(value, name) {
		return nil // The driver would make it the rowid, and it has 64 bits already.
	}
	return m.Migrator.AlterColumn(value, name)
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
