package gormid

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// A Finding is something that [Audit] found wrong.
type Finding struct {
	Kind    Kind
	Table   string
	Column  string // empty if the finding is about the whole table
	Problem string
	Fix     string
}

// String returns the finding as one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s", strings.TrimSuffix(f.Table+"."+f.Column, "."), f.Problem, f.Fix)
}

// Kind sorts findings, so that a caller can pass over those that it expects.
type Kind string

// The kinds of [Finding].
const (
	Invalid     Kind = "invalid"      // the plugin refuses the model
	Missing     Kind = "missing"      // a table or a column of IDs does not exist
	Unfilled    Kind = "unfilled"     // neither the plugin nor the database fills a key
	FilledTwice Kind = "filled-twice" // both do, and their keys can collide
	Narrow      Kind = "narrow"       // a field or a column cannot hold every ID
	Text        Kind = "text"         // one of a field and its column is text, and the other a number
	JSONNumber  Kind = "json-number"  // JavaScript would round the field
)

// Audit compares models, and those that their associations lead to, with the tables
// of db, which must have the plugin. Call it in a test or at start-up, after migrating.
// It only reads, but uses up one ID, to learn whether IDs are too large for JavaScript.
//
// It checks keys and foreign keys. A foreign key is a field that an association
// declares, or that is named like UserID after one of the models, or ParentID. The
// error is for a failure to look, not for what was found.
func Audit(ctx context.Context, db *gorm.DB, models ...any) ([]Finding, error) {
	if db == nil || db.Config == nil || len(models) == 0 {
		return nil, errors.New("gormid: Audit needs a database and its models")
	}
	p, ok := db.Plugins[pluginName].(*Plugin)
	if !ok {
		return nil, errors.New("gormid: the database has no plugin: call db.Use(gormid.New(ids)) before Audit")
	}
	a := &auditor{in: &installation{Plugin: p}, db: db.Session(&gorm.Session{NewDB: true, Context: ctx}), parents: map[*schema.Field]*column{}}
	a.db.DryRun = false
	for _, value := range models {
		m, err := a.in.modelOfValue(a.db, value)
		if err != nil {
			return nil, err
		}
		a.collect(m)
	}
	// The migrator takes any failure for a missing table.
	if err := a.db.Exec("SELECT 1").Error; err != nil {
		return nil, fmt.Errorf("gormid: reach the database: %w", err)
	}
	id, err := p.sources[""].Next(ctx)
	if err != nil {
		return nil, fmt.Errorf("gormid: get an ID: %w", err)
	}
	a.largeIDs = id > maxSafe
	for _, m := range a.models {
		if err := a.checkModel(m); err != nil {
			return nil, fmt.Errorf("gormid: audit %s: %w", m.Table, err)
		}
	}
	return a.findings, ctx.Err()
}

type auditor struct {
	in       *installation
	db       *gorm.DB
	models   []*model
	parents  map[*schema.Field]*column // the filled column that a foreign key refers to
	largeIDs bool
	findings []Finding
}

// collect adds a model and all that it leads to.
func (a *auditor) collect(m *model) {
	if slices.Contains(a.models, m) {
		return
	}
	a.models = append(a.models, m)
	for _, rel := range m.relations {
		a.collect(a.in.modelOf(a.db, rel.FieldSchema))
		if rel.JoinTable != nil {
			a.collect(a.in.modelOf(a.db, rel.JoinTable))
		}
		for _, ref := range rel.References {
			if ref.PrimaryKey != nil {
				a.parents[ref.ForeignKey] = a.in.modelOf(a.db, ref.PrimaryKey.Schema).referredBy(ref)
			}
		}
	}
}

// parentOf returns the filled key that a field refers to, or nil.
func (a *auditor) parentOf(m *model, field *schema.Field) *column {
	if parent, declared := a.parents[field]; declared {
		return parent
	}
	name := idPrefix(field)
	if name == "" || !isInteger(field.IndirectFieldType) {
		return nil
	}
	for _, other := range a.models {
		// UserID may refer to a SysUser, and OwnerUserID to a User.
		named := other.Name != "" && (strings.HasSuffix(other.Name, name) || strings.HasSuffix(name, other.Name))
		if other.fillsKey() && other.key.Field != field && (named || name == "Parent" && other == m) {
			return other.key
		}
	}
	return nil
}

func (a *auditor) report(kind Kind, m *model, column, problem, fix string) {
	finding := Finding{kind, m.Table, column, problem, fix}
	if !slices.Contains(a.findings, finding) { // a table may have several models
		a.findings = append(a.findings, finding)
	}
}

func (a *auditor) checkModel(m *model) error {
	if m.err != nil {
		a.report(Invalid, m, "", m.err.Error(), "correct the model")
		return nil
	}
	columns, err := columnsOf(a.db, m.Table)
	if err != nil {
		return err
	}
	if columns == nil {
		a.report(Missing, m, "", "the table does not exist", "migrate it")
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.FieldsByDBName)) {
		field, column := m.FieldsByDBName[name], columns[name]
		origin := m.column(name)
		if origin == nil {
			origin = a.parentOf(m, field)
		}
		switch holds := origin != nil || holdsID(field); {
		case column == nil && holds && field.Creatable:
			a.report(Missing, m, name, "the column does not exist", "migrate the table")
		case column != nil && holds:
			a.checkField(m, field, origin)
			a.checkColumn(m, field, origin, column)
		}
		if column != nil && field.PrimaryKey {
			if err := a.checkKey(m, field, column); err != nil {
				return err
			}
		}
	}
	return nil
}

// isNumbering reports whether a filled column is not a key and has a source of its
// own. That may be a counter of small numbers, so the column may be narrow.
func isNumbering(origin *column) bool {
	return origin != nil && origin.source != "" && !origin.PrimaryKey
}

// checkField checks the Go type of a field that gets the IDs of origin, which may be itself.
func (a *auditor) checkField(m *model, field *schema.Field, origin *column) {
	if origin == nil || isNumbering(origin) {
		return
	}
	t, name := field.IndirectFieldType, field.Name
	if m.Name == m.ModelType.Name() {
		name = m.Name + "." + name
	} else {
		return // the fields of GORM's own join table have their keys' types, and no JSON
	}
	switch {
	case capacity(field, t) < math.MaxInt64:
		a.report(Narrow, m, field.DBName, fmt.Sprintf("%s holds IDs only up to %d", name, capacity(field, t)), "make it a sqltype.ID or an int64, with no size tag")
	case t.Kind() == reflect.String && origin.Field != field && !origin.copiesTo(field):
		a.report(Text, m, field.DBName, name+" is a string, to which GORM cannot copy an ID", fmt.Sprintf("make it a %s", origin.IndirectFieldType))
	}
	// A tag on a key says that clients read its numbers, wherever they stand.
	if vouched := tagOf(origin.Field) != "" && isJSONNumber(origin.Field); a.largeIDs && origin.source == "" && !vouched && a.in.guardsJSON(field) {
		fix := fixJSONNumber
		if origin.Field != field {
			fix = "make it a sqltype.ID, or tag it `json:\",string\"`"
		}
		a.report(JSONNumber, m, field.DBName, name+" is a number in JSON, which JavaScript rounds", fix)
	}
}

// checkColumn checks the SQL type of a column of IDs.
func (a *auditor) checkColumn(m *model, field *schema.Field, origin *column, column gorm.ColumnType) {
	sqlType, isString := strings.ToLower(column.DatabaseTypeName()), field.IndirectFieldType.Kind() == reflect.String
	length, limited := column.Length()
	digits, _, _ := column.DecimalSize()
	var narrow bool
	switch {
	case isText(sqlType) && !isString && field.Serializer == nil:
		a.report(Text, m, field.DBName, "the field is a number and its column a "+sqlType+", which does not compare or sort as one", fixText)
	case isText(sqlType):
		narrow = limited && length > 0 && length < 19 && a.db.Name() != "sqlite"
	case sqlType == "decimal", sqlType == "numeric":
		narrow = digits > 0 && digits < 19 && a.db.Name() != "sqlite"
	case a.db.Name() == "sqlite": // its integers all have 64 bits
		narrow = sqlType == "real" || strings.HasPrefix(sqlType, "floa") || strings.HasPrefix(sqlType, "doub")
	default:
		narrow = sqlType != "bigint" && sqlType != "int8"
	}
	if narrow && !isNumbering(origin) {
		a.report(Narrow, m, field.DBName, "a column of type "+sqlType+" cannot hold every ID", "make it a BIGINT; `firn check --sql before` prints the statements for keys and declared foreign keys")
	}
}

// checkKey checks that one side fills a key, and the other does not get in its way.
func (a *auditor) checkKey(m *model, field *schema.Field, column gorm.ColumnType) error {
	counts, err := a.countsItself(m, field, column)
	if err != nil {
		return err
	}
	_, hasDefault := column.DefaultValue()
	switch filled := m.column(field.DBName) != nil; {
	case filled && counts && a.db.Name() != "postgres":
		a.report(FilledTwice, m, field.DBName, "the database gives a row without a key the largest key plus one, which can be an ID that Firn has just issued",
			"when no writer needs that any more, run the script from `firn check --sql after`")
	case filled && counts:
		var always int64
		err = a.db.Raw("SELECT count(*) FROM pg_attribute WHERE attrelid = to_regclass(?) AND attname = ? AND attidentity = 'a'",
			a.db.Statement.Quote(m.Table), field.DBName).Scan(&always).Error
		if always > 0 {
			a.report(FilledTwice, m, field.DBName, "the column is GENERATED ALWAYS, and refuses Firn's IDs", "make it GENERATED BY DEFAULT; `firn check --sql before` prints the statement")
		}
	case !filled && !counts && !hasDefault && field.AutoIncrement && !m.BeforeCreate && !m.BeforeSave && a.parents[field] == nil && !isForeignKey(field):
		a.report(Unfilled, m, field.DBName, "neither the plugin nor the database fills the key",
			"have the plugin fill it (gormid.WithIntegerKeys, a sqltype.ID or the tag `firn:\"fill\"`, and not WithoutTables), or give the column its auto-increment back")
	}
	return err
}

// countsItself reports whether the database chooses the key of a row that has none.
func (a *auditor) countsItself(m *model, field *schema.Field, column gorm.ColumnType) (counts bool, err error) {
	if a.db.Name() != "sqlite" {
		counts, _ = column.AutoIncrement()
		return counts, nil
	}
	// A key with no index of its own is the rowid. "firn check" guards that with a trigger.
	table := bareName(m.Table)
	err = a.db.Raw(`SELECT EXISTS (SELECT 1 FROM pragma_table_info(?) WHERE pk > 0 AND name = ?)
		AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk')
		AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND name = ?)`,
		table, field.DBName, table, "firn_key_"+table).Scan(&counts).Error
	return counts, err
}
