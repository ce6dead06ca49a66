// Package audit compares models with the tables that the database has.
package audit

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid/internal/catalog"
	"github.com/firnid/firn/gormid/internal/check"
	"github.com/firnid/firn/gormid/internal/model"
	"github.com/firnid/firn/internal/jsonnum"
)

// A Finding is documented in package gormid, with its kinds.
type Finding struct{ Kind, Table, Column, Problem, Fix, Script string }

// The kinds of [Finding].
const (
	Invalid     = "invalid"
	Missing     = "missing"
	Unfilled    = "unfilled"
	FilledTwice = "filled-twice"
	Narrow      = "narrow"
	Text        = "text"
	JSONNumber  = "json-number"
)

type auditor struct {
	db       *gorm.DB
	registry *model.Registry
	models   []*model.Info
	parents  map[*schema.Field]*model.Column // the filled column that a foreign key refers to
	largeIDs bool
	findings []Finding
}

// Run audits some models, and all that they lead to.
func Run(db *gorm.DB, registry *model.Registry, values []any) ([]Finding, error) {
	a := &auditor{db: db, registry: registry, parents: map[*schema.Field]*model.Column{}}
	for _, value := range values {
		m, err := registry.OfValue(db, value)
		if err != nil {
			return nil, err
		}
		a.collect(m)
	}
	id, err := registry.Sources[""].Next(db.Statement.Context)
	if err != nil {
		return nil, fmt.Errorf("gormid: get an ID: %w", err)
	}
	a.largeIDs = id > jsonnum.MaxSafe
	for _, m := range a.models {
		columns, err := catalog.Read(db, model.ParseTable(m.Table))
		if err != nil {
			return nil, fmt.Errorf("gormid: audit %s: %w", m.Table, err)
		}
		a.checkModel(m, columns)
	}
	return a.findings, nil
}

// collect adds a model and all that it leads to.
func (a *auditor) collect(m *model.Info) {
	if slices.Contains(a.models, m) {
		return
	}
	a.models = append(a.models, m)
	for _, rel := range m.Relations {
		a.collect(a.registry.Of(a.db, rel.FieldSchema))
		if rel.JoinTable != nil {
			a.collect(a.registry.Of(a.db, rel.JoinTable))
		}
		for _, ref := range rel.References {
			if ref.PrimaryKey != nil {
				a.parents[ref.ForeignKey] = a.registry.Of(a.db, ref.PrimaryKey.Schema).ReferredBy(ref)
			}
		}
	}
}

// originOf returns the filled column whose IDs a field gets, which may be its own, or nil.
func (a *auditor) originOf(m *model.Info, field *schema.Field) *model.Column {
	if own := m.Column(field.DBName); own != nil {
		return own
	}
	name := model.IDPrefix(field)
	if parent, declared := a.parents[field]; declared || name == "" || !model.IsInteger(field.IndirectFieldType) {
		return parent
	}
	for _, other := range a.models {
		// UserID may refer to a SysUser, and OwnerUserID to a User.
		named := other.Name != "" && (strings.HasSuffix(other.Name, name) || strings.HasSuffix(name, other.Name))
		if other.FillsKey() && other.Key.Field != field && (named || name == "Parent" && other == m) {
			return other.Key
		}
	}
	return nil
}

// A reporter adds a finding about one column.
type reporter func(kind, problem, fix, script string)

func (a *auditor) reporterFor(m *model.Info, column string) reporter {
	return func(kind, problem, fix, script string) {
		if f := (Finding{kind, m.Table, column, problem, fix, script}); !slices.Contains(a.findings, f) { // a table may have several models
			a.findings = append(a.findings, f)
		}
	}
}

func (a *auditor) checkModel(m *model.Info, columns catalog.Columns) {
	switch {
	case m.Err != nil:
		a.reporterFor(m, "")(Invalid, m.Err.Error(), "correct the model", "")
		return
	case len(columns) == 0:
		a.reporterFor(m, "")(Missing, "the table does not exist", "migrate it", "")
		return
	}
	for _, name := range slices.Sorted(maps.Keys(m.FieldsByDBName)) {
		field, column, report := m.FieldsByDBName[name], columns.Named(name), a.reporterFor(m, name)
		origin := a.originOf(m, field)
		switch holds := origin != nil || model.HoldsID(field); {
		case !column.Exists && holds && field.Creatable:
			report(Missing, "the column does not exist", "migrate the table", "")
		case column.Exists && holds:
			a.checkField(m, field, origin, report)
			a.checkColumn(field, origin, column, report)
		}
		if column.Exists && field.PrimaryKey {
			a.checkKey(m, field, column, report)
		}
	}
}

// isNumbering reports whether a filled column is not a key and has a source of its
// own. That may be a counter of small numbers, so the column may be narrow.
func isNumbering(origin *model.Column) bool {
	return origin != nil && origin.Source != "" && !origin.PrimaryKey
}

// checkField checks the Go type of a field that gets the IDs of origin.
func (a *auditor) checkField(m *model.Info, field *schema.Field, origin *model.Column, report reporter) {
	if origin == nil || isNumbering(origin) || m.IsJoinTable() {
		return
	}
	t, name, isOwn := field.IndirectFieldType, m.Name+"."+field.Name, origin.Field == field
	retype := fmt.Sprintf("make it a %s, and its column a BIGINT", origin.IndirectFieldType)
	switch capacity := model.Capacity(field, t); {
	case capacity < math.MaxInt64:
		report(Narrow, fmt.Sprintf("%s holds IDs only up to %d", name, capacity), "make it a sqltype.ID or an int64, with no size tag", "")
	case catalog.NarrowType.MatchString(field.TagSettings["TYPE"]) && a.db.Name() != "sqlite":
		report(Narrow, name+" is tagged type:"+field.TagSettings["TYPE"]+", of which AutoMigrate makes a column that cannot hold every ID", "remove the type from the tag", "")
	case t.Kind() != reflect.String || isOwn:
	case !origin.CopiesTo(field):
		report(Text, name+" is a string, to which GORM cannot copy an ID", retype, "")
	case a.largeIDs && a.db.Name() == "mysql" && origin.IndirectFieldType.Kind() != reflect.String:
		report(Text, name+" is text, which in a join MySQL cannot tell from neighbouring IDs", retype, "")
	}
	// A tag on a key says that clients read its numbers, wherever they stand.
	if vouched := model.Tag(origin.Field) != "" && model.IsJSONNumber(origin.Field); a.largeIDs && origin.Source == "" && !vouched && a.registry.GuardsJSON(field) {
		fix := "make it a sqltype.ID, or tag it `json:\",string\"`"
		if isOwn {
			fix = jsonnum.Advice("gormid", "sqltype.ID")
		}
		report(JSONNumber, name+" is a number in JSON, which JavaScript rounds", fix, "")
	}
}

// checkColumn checks the SQL type of a column of IDs.
func (a *auditor) checkColumn(field *schema.Field, origin *model.Column, column catalog.Column, report reporter) {
	var narrow bool
	switch sqlType := column.Type; {
	case catalog.IsText(sqlType) && field.IndirectFieldType.Kind() != reflect.String && field.Serializer == nil:
		report(Text, "the field is a number and its column a "+sqlType+", which does not compare or sort as one", check.FixText, "")
	case a.db.Name() == "sqlite": // which ignores sizes
		narrow = sqlType == "real" || strings.HasPrefix(sqlType, "float") || strings.HasPrefix(sqlType, "double")
	case catalog.IsText(sqlType), sqlType == "decimal", sqlType == "numeric":
		narrow = column.Size > 0 && column.Size-column.Scale < 19
	default:
		narrow = sqlType != "bigint"
	}
	if !narrow || isNumbering(origin) {
		return
	}
	fix, script := "make it a BIGINT", ""
	if strings.Contains(column.Type, "int") && (field.PrimaryKey || a.parents[field] != nil) {
		fix, script = fix+"; `firn check --sql before` prints the statements for keys and declared foreign keys", "before"
	}
	report(Narrow, "a column of type "+column.Type+" cannot hold every ID", fix, script)
}

// checkKey checks that one side fills a key, and the other does not get in its way.
func (a *auditor) checkKey(m *model.Info, field *schema.Field, column catalog.Column, report reporter) {
	switch filled := m.Column(field.DBName) != nil; {
	case filled && column.RefusesValues:
		report(FilledTwice, "the column is GENERATED ALWAYS, and refuses Firn's IDs", "run the script from `firn check "+m.Table+" --sql before`", "before")
	case filled && column.AutoIncrement && a.db.Name() != "postgres":
		report(FilledTwice, "the database gives a row without a key the largest key plus one, which can be an ID that Firn has just issued",
			"change nothing until every writer uses Firn, and then run the script from `firn check "+m.Table+" --sql after`", "after")
	case !filled && !column.AutoIncrement && !column.HasDefault && field.AutoIncrement && !m.BeforeCreate && !m.BeforeSave && a.parents[field] == nil && !model.IsForeignKey(field):
		report(Unfilled, "neither the plugin nor the database fills the key",
			"have the plugin fill it (gormid.WithIntegerKeys, a sqltype.ID or the tag `firn:\"fill\"`, and not WithoutTables), or give the column its auto-increment back", "")
	}
}
