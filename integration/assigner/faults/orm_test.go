//go:build linux

package faults

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// Both ORMs write to this table.
const createParents = "CREATE TABLE parents (id BIGINT PRIMARY KEY, name VARCHAR(64) NOT NULL, age BIGINT)"

var orms = []string{"gorm", "ent"}

type orm interface {
	// insert stores a row for each name in one batch, and returns their keys.
	insert(names []string) ([]sqltype.ID, error)
	begin() (tx orm, commit func() error)
}

func newORM(name string, kind testdb.Kind, pool *sql.DB, ids sqltype.Source) orm {
	if name == "ent" {
		client := enttest.Client(kind, pool)
		client.Use(entid.Hook(ids))
		return entORM{client}
	}
	db, err := gorm.Open(gormdb.Dialector(kind, pool), &gorm.Config{Logger: logger.Discard})
	must(err)
	must(db.Use(gormid.New(ids)))
	return gormORM{db}
}

type parent struct {
	ID   sqltype.ID
	Name string
}

type gormORM struct{ db *gorm.DB }

func (o gormORM) insert(names []string) (keys []sqltype.ID, err error) {
	rows := make([]parent, len(names))
	for i, name := range names {
		rows[i].Name = name
	}
	if err := o.db.Create(rows).Error; err != nil {
		return nil, err
	}
	for _, row := range rows {
		keys = append(keys, row.ID)
	}
	return keys, nil
}

func (o gormORM) begin() (orm, func() error) {
	tx := o.db.Begin()
	must(tx.Error)
	return gormORM{tx}, func() error { return tx.Commit().Error }
}

type entORM struct{ client *ent.Client }

func (o entORM) insert(names []string) (keys []sqltype.ID, err error) {
	rows, err := o.client.Parent.MapCreateBulk(names, func(c *ent.ParentCreate, i int) { c.SetName(names[i]) }).Save(context.Background())
	for _, row := range rows {
		keys = append(keys, row.ID)
	}
	return keys, err
}

func (o entORM) begin() (orm, func() error) {
	tx, err := o.client.Tx(context.Background())
	must(err)
	return entORM{tx.Client()}, tx.Commit
}
