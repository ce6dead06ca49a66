//go:build linux

package faults

import (
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/plugin/dbresolver"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
)

func TestAClosedPoolIsNamed(t *testing.T) {
	eachKind(t, testdb.Servers, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		g := open(t, db)
		check(t, db.Close())
		await(t, "a failed renewal", func() bool { return g.Status().Failures > 1 })
		mentions(t, g.Status().Err, "database is closed")
		next(t, g)
		mentions(t, g.Close(), "database is closed")
		_, err := tryOpen(t, db)
		mentions(t, err, "database is closed")
	})
}

func TestDamageIsNamed(t *testing.T) {
	cases := []struct{ name, damage, want string }{
		{"a negative tick", "UPDATE firn_workers SET until_tick = -7 WHERE worker = 3", "worker 3 is damaged"},
		{"an absurd tick", "UPDATE firn_workers SET until_tick = 9223372036854775807 WHERE worker = 3", "worker 3 is damaged"},
		{"a layout that is cut short", `UPDATE firn_workers_layout SET layout = '{"format":1,"ep'`, `namespace "default" is damaged`},
		{"an empty layout", "UPDATE firn_workers_layout SET layout = ''", `namespace "default" is damaged`},
		{"a missing column", "ALTER TABLE firn_workers DROP COLUMN until_tick", "until_tick"},
	}
	eachKind(t, testdb.Kinds, func(t *testing.T, d testdb.Database) {
		db := d.Open(t)
		for _, c := range cases {
			t.Run(c.name, func(t *testing.T) {
				defer testdb.Exec(t, db, "DROP TABLE firn_workers", "DROP TABLE firn_workers_layout")
				check(t, open(t, db, assigner.WithWorkers(3, 3)).Close())
				testdb.Exec(t, db, c.damage)
				_, err := tryOpen(t, d.Open(t), assigner.WithWorkers(3, 3))
				mentions(t, err, c.want)
			})
		}
	})
}

func TestTextInSQLitesNumberColumnIsNamed(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.SQLite).Open(t)
	check(t, open(t, db, assigner.WithWorkers(3, 3)).Close())
	testdb.Exec(t, db, "UPDATE firn_workers SET until_tick = 'soon'")
	_, err := tryOpen(t, db, assigner.WithWorkers(3, 3))
	mentions(t, err, "damaged")
	mentions(t, err, "until_tick")
}

func TestDBResolverGivesItsWriteSource(t *testing.T) {
	readOnly := map[testdb.Kind][2]string{
		testdb.SQLite:   {"mode", "ro"},
		testdb.MySQL:    {"transaction_read_only", "1"},
		testdb.MariaDB:  {"tx_read_only", "1"},
		testdb.Postgres: {"default_transaction_read_only", "on"},
	}
	eachKind(t, testdb.Kinds, func(t *testing.T, d testdb.Database) {
		source := d.Open(t)
		testdb.Exec(t, source, createParents)
		replica := gormdb.Dialector(d.Kind, d.With(readOnly[d.Kind][0], readOnly[d.Kind][1]).Open(t))
		db, err := gorm.Open(replica, &gorm.Config{Logger: logger.Discard})
		check(t, err)
		check(t, db.Use(dbresolver.Register(dbresolver.Config{
			Sources:  []gorm.Dialector{gormdb.Dialector(d.Kind, source)},
			Replicas: []gorm.Dialector{replica},
		})))
		check(t, db.Find(new([]parent)).Error)

		// The plain pool is refused, both before the tables exist and after.
		wrong, err := db.DB()
		check(t, err)
		refused := func() {
			_, err := tryOpen(t, wrong)
			mentions(t, err, "read only", "read-only", "readonly")
		}
		refused()

		sqlDB, err := db.Clauses(dbresolver.Write).DB()
		check(t, err)
		if sqlDB != source {
			t.Fatal("the write clause gave another pool than the source")
		}
		next(t, open(t, sqlDB))
		refused()
	})
}
