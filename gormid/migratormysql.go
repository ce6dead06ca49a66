package gormid

import (
	"cmp"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"
)

// mysqlDefinition defines a column. If it exists, it keeps its sign and its AUTO_INCREMENT,
// on which older instances of the application may depend.
func (m migrator) mysqlDefinition(field *schema.Field, existing gorm.ColumnType) clause.Expr {
	defined := *field
	// A foreign key must have the sign of its key, and gorm.Model made that unsigned.
	if isBigint(field) && (isUnsigned(existing) || existing == nil && isUnsigned(m.existingColumn(referredField(field)))) {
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

func (m migrator) modify(field *schema.Field, definition clause.Expr) error {
	var table any = clause.Table{Name: field.Schema.Table}
	if expr := m.db.Statement.TableExpr; expr != nil {
		table = *expr
	}
	return m.db.Exec("ALTER TABLE ? MODIFY COLUMN ? ?", table, clause.Column{Name: field.DBName}, definition).Error
}
