package bench

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// The models are the same with Firn and without, as in an application that adopts it.
type (
	customer struct {
		ID        int64
		Name      string `gorm:"size:64;uniqueIndex"`
		Visits    int
		CreatedAt time.Time
		Addresses []address
	}
	address struct {
		ID         int64
		CustomerID int64 `gorm:"index"`
		Street     string
	}
	hookedCustomer struct {
		ID        int64
		Name      string `gorm:"size:64;uniqueIndex"`
		Visits    int
		CreatedAt time.Time
	}
)

func (c *hookedCustomer) BeforeCreate(*gorm.DB) error {
	c.Visits++
	return nil
}

// A gormWrite is one call on named customers. In an upsert, every other one exists already.
type gormWrite struct {
	name      string
	rows      int
	addresses int // for each customer
	hooked    bool
	upsert    *clause.OnConflict
}

var (
	onName = []clause.Column{{Name: "name"}}
	update = &clause.OnConflict{Columns: onName, DoUpdates: clause.AssignmentColumns([]string{"visits"})}
	skip   = &clause.OnConflict{Columns: onName, DoNothing: true}

	gormWrites = []gormWrite{
		{name: "insert-1", rows: 1},
		{name: "insert-1000", rows: 1000},
		{name: "insert-hooks-1000", rows: 1000, hooked: true},
		{name: "insert-associations-1000", rows: 100, addresses: 9},
		{name: "upsert-1", rows: 1, upsert: update},
		{name: "upsert-1000", rows: 1000, upsert: update},
		{name: "upsert-100000", rows: 100_000, upsert: update},
		{name: "skip-1000", rows: 1000, upsert: skip},
		{name: "skip-100000", rows: 100_000, upsert: skip},
	}
)

// BenchmarkBesideAutoIncrement times GORM's writes in batches of 1,000: with auto-increment keys,
// with the plugin, and with keys that were set beforehand and no plugin, which is the least that
// any generator costs. They take turns on tables of their own, and each ratio is one of medians.
func BenchmarkBesideAutoIncrement(b *testing.B) {
	const auto, firn, preset = 0, 1, 2
	for _, kind := range testdb.Kinds {
		for _, w := range gormWrites {
			b.Run(fmt.Sprintf("db=%s/%s", kind, w.name), func(b *testing.B) {
				pool, ids := testdb.New(b, kind).Open(b), leased(b, snowflake.Twitter())
				plugin := gormid.New(ids, gormid.WithIntegerKeys(), gormid.WithLargeNumbers())
				migrateShop(b, openShop(b, kind, pool, "preset_", plugin))
				dbs := []*gorm.DB{
					auto:   migrateShop(b, openShop(b, kind, pool, "auto_")),
					firn:   migrateShop(b, openShop(b, kind, pool, "firn_", plugin)),
					preset: openShop(b, kind, pool, "preset_"),
				}
				keys := []sqltype.Source{preset: ids}
				took := make([][]time.Duration, len(dbs))
				for who, db := range dbs {
					w.run(b, db, keys[who], 0)
				}
				for round := 1; b.Loop(); round++ {
					for _, who := range rand.Perm(len(dbs)) {
						took[who] = append(took[who], w.run(b, dbs[who], keys[who], round))
					}
				}
				b.ReportMetric(median(took[firn]), "ns/op")
				b.ReportMetric(median(took[firn])/median(took[auto]), "x-auto-increment")
				b.ReportMetric(median(took[firn])/median(took[preset]), "x-preset")
			})
		}
	}
}

func openShop(b *testing.B, kind testdb.Kind, pool *sql.DB, prefix string, plugins ...gorm.Plugin) *gorm.DB {
	config := &gorm.Config{Logger: logger.Discard, CreateBatchSize: 1000, NamingStrategy: schema.NamingStrategy{TablePrefix: prefix}}
	db, err := gorm.Open(gormdb.Dialector(kind, pool), config)
	must(b, err)
	for _, plugin := range plugins {
		must(b, db.Use(plugin))
	}
	return db
}

func migrateShop(b *testing.B, db *gorm.DB) *gorm.DB {
	must(b, db.AutoMigrate(&customer{}, &address{}, &hookedCustomer{}))
	return db
}

// run times one round. The rows that an upsert meets are those of round 0.
func (w gormWrite) run(b *testing.B, db *gorm.DB, keys sqltype.Source, round int) time.Duration {
	rows, hooked := make([]customer, w.rows), make([]hookedCustomer, w.rows)
	key := func() int64 {
		if keys == nil {
			return 0
		}
		id, err := keys.Next(b.Context())
		must(b, err)
		return int64(id)
	}
	for i := range rows {
		serial := round*w.rows + i
		if w.upsert != nil && serial%2 == 0 {
			serial = i
		}
		name := strconv.Itoa(1e9 + serial)
		rows[i] = customer{ID: key(), Name: name, Visits: round, Addresses: make([]address, w.addresses)}
		hooked[i] = hookedCustomer{ID: rows[i].ID, Name: name}
		for j := range w.addresses {
			rows[i].Addresses[j].ID = key()
		}
	}
	var dest any = rows
	if w.hooked {
		dest = hooked
	}
	if w.upsert != nil {
		db = db.Clauses(*w.upsert)
	}
	start := time.Now()
	must(b, db.Create(dest).Error)
	return time.Since(start)
}
