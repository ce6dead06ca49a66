package gormid

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/internal/jsonnum"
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
	a.largeIDs = id > jsonnum.MaxSafe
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
		return nil //nolint:nilerr // it is a finding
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
