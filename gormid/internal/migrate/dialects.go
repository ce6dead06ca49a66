package migrate

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/catalog"
)

var autoIncrement = regexp.MustCompile(`(?i)\s+auto_?increment\b`)

// mysqlDefinition defines a column. If it exists, it keeps its sign and its AUTO_INCREMENT,
// on which older instances of the application may depend.
func (m migrator) mysqlDefinition(field *schema.Field, existing catalog.Column) clause.Expr {
	defined := *field
	// A foreign key must have the sign of its key, and gorm.Model made that unsigned.
	if isBigint(field) && (existing.Unsigned || !existing.Exists && m.existing(referredField(field)).Unsigned) {
		defined.DataType = "bigint unsigned"
	}
	if !m.isFilledKey(field) {
		return m.Migrator.FullDataTypeOf(&defined)
	}
	defined.AutoIncrement = existing.AutoIncrement
	definition := m.Migrator.FullDataTypeOf(&defined)
	if !defined.AutoIncrement {
		definition.SQL = autoIncrement.ReplaceAllString(definition.SQL, "")
	}
	return definition
}

// mysqlMisdefines reports whether the MySQL driver's AddColumn and AlterColumn would
// define a field wrongly, since they do not go through db.Migrator.
func (m migrator) mysqlMisdefines(field *schema.Field) bool {
	return field != nil && m.db.Name() == "mysql" && !field.IgnoreMigration && (isBigint(field) || m.isFilledKey(field))
}

// RenameColumn undoes the AUTO_INCREMENT that the MySQL driver adds where it defines the column again, as on MariaDB.
func (m migrator) RenameColumn(value any, oldName, newName string) error {
	if err := m.learn(m.parse(value)); err != nil { // The table's key may have a new name.
		return err
	}
	field := cmp.Or(m.fieldOf(value, newName), m.fieldOf(value, oldName))
	if !m.mysqlMisdefines(field) {
		return m.Migrator.RenameColumn(value, oldName, newName)
	}
	named := func(name string) *schema.Field {
		return cmp.Or(field.Schema.LookUpField(name), &schema.Field{Schema: field.Schema, DBName: name})
	}
	before := m.existing(named(oldName))
	if err := m.Migrator.RenameColumn(value, oldName, newName); err != nil || before.AutoIncrement || !m.existing(named(newName)).AutoIncrement {
		return err
	}
	return m.modify(named(newName), m.mysqlDefinition(field, before))
}

func (m migrator) modify(field *schema.Field, definition clause.Expr) error {
	table := clause.Table{Name: m.tableOf(field.Schema).String()}
	return m.db.Exec("ALTER TABLE ? MODIFY COLUMN ? ?", table, clause.Column{Name: field.DBName}, definition).Error
}

var rowid = regexp.MustCompile(`(?i)^integer\b`)

// sqliteDefinition defines a new column. SQLite fills a key whose type is "integer", and stores NULL in any other.
func (m migrator) sqliteDefinition(field *schema.Field) clause.Expr {
	definition := m.Migrator.FullDataTypeOf(field)
	if m.isFilledKey(field) {
		definition.SQL = rowid.ReplaceAllString(autoIncrement.ReplaceAllString(definition.SQL, ""), "bigint")
		if !field.NotNull {
			definition.SQL += " NOT NULL"
		}
	}
	return definition
}

// keepingTriggers makes a change for which SQLite's driver rebuilds the table, and puts
// back the triggers by which "firn check" has made an INSERT without a key fail.
func (m migrator) keepingTriggers(change func(value any, name string) error, value any, name string) error {
	if m.db.Name() != "sqlite" {
		return change(value, name)
	}
	read := func() (triggers []string, err error) {
		err = catalog.NewQuery(m.db.Statement, "SELECT sql FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'firn_key_*'").
			EachAsText(func(row map[string]string) { triggers = append(triggers, row["sql"]) })
		return triggers, err
	}
	before, err := read()
	if err != nil {
		return err
	}
	changeErr := change(value, name)
	after, err := read()
	for _, trigger := range before {
		if err == nil && !slices.Contains(after, trigger) {
			err = m.db.Exec(trigger).Error
		}
	}
	return errors.Join(changeErr, err)
}

func (m migrator) DropColumn(value any, name string) error {
	return m.keepingTriggers(m.Migrator.DropColumn, value, name)
}

func (m migrator) CreateConstraint(value any, name string) error {
	return m.keepingTriggers(m.Migrator.CreateConstraint, value, name)
}

func (m migrator) DropConstraint(value any, name string) error {
	return m.keepingTriggers(m.Migrator.DropConstraint, value, name)
}
