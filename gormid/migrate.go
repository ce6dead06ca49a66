package gormid

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gorm.io/gorm"

	"github.com/firnid/firn/gormid/internal/audit"
	"github.com/firnid/firn/gormid/internal/migrate"
)

var errNoPlugin = errors.New("gormid: the database has no plugin: call db.Use(gormid.New(ids)) first")

// Migrator is db.Migrator for tables of IDs. It creates filled keys without
// auto-increment, narrows no column of IDs, changes no column when a field goes from
// an integer to an ID type, and tells the plugin which model each table has.
//
//	err := gormid.Migrator(db).AutoMigrate(&User{})
//
// If db has no plugin yet, its AutoMigrate and CreateTable fail.
func Migrator(db *gorm.DB) gorm.Migrator {
	if models := modelsOf(db); models != nil {
		return migrate.New(db, models)
	}
	return withoutPlugin{db.Migrator()}
}

type withoutPlugin struct{ gorm.Migrator }

func (withoutPlugin) AutoMigrate(...any) error { return errNoPlugin }
func (withoutPlugin) CreateTable(...any) error { return errNoPlugin }

// A Finding is something that [Audit] found wrong.
type Finding struct {
	Kind    Kind
	Table   string
	Column  string // empty if the finding is about the whole table
	Problem string
	Fix     string

	// Script is "before" or "after" if that script of "firn check --sql" fixes it. While an
	// application moves from auto-increment, such a finding is expected until the script's turn.
	Script string
}

// String returns the finding as one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s", strings.TrimSuffix(f.Table+"."+f.Column, "."), f.Problem, f.Fix)
}

// Kind sorts findings, so that a caller can pass over those that it expects.
type Kind string

// The kinds of [Finding].
const (
	Invalid     Kind = audit.Invalid     // the plugin refuses the model
	Missing     Kind = audit.Missing     // a table or a column of IDs does not exist
	Unfilled    Kind = audit.Unfilled    // neither the plugin nor the database fills a key
	FilledTwice Kind = audit.FilledTwice // both do, and their keys can collide
	Narrow      Kind = audit.Narrow      // a field or a column cannot hold every ID
	Text        Kind = audit.Text        // one of a field and its column is text, and the other a number
	JSONNumber  Kind = audit.JSONNumber  // JavaScript would round the field
)

// Audit compares models, and those that their associations lead to, with the tables
// of db, which must have the plugin. Call it in a test or at start-up, after migrating.
// It only reads, but uses up one ID, to learn whether IDs are too large for JavaScript.
//
// It checks keys and foreign keys. A foreign key is a field that an association
// declares, or that is named like UserID after one of the models, or ParentID. The
// error is for a failure to look, not for what was found.
func Audit(ctx context.Context, db *gorm.DB, models ...any) (findings []Finding, err error) {
	if db == nil || db.Config == nil || len(models) == 0 {
		return nil, errors.New("gormid: Audit needs a database and its models")
	}
	registry := modelsOf(db)
	if registry == nil {
		return nil, errNoPlugin
	}
	found, err := audit.Run(db.Session(&gorm.Session{NewDB: true, Context: ctx}), registry, models)
	for _, f := range found {
		findings = append(findings, Finding{Kind(f.Kind), f.Table, f.Column, f.Problem, f.Fix, f.Script})
	}
	return findings, err
}
