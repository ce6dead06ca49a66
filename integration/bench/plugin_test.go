package bench

import (
	"fmt"
	"testing"
	"time"

	bwmarrin "github.com/bwmarrin/snowflake"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/utils/tests"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

type item struct {
	ID   sqltype.ID
	Name string
}

type hookedItem item

var hookNode *bwmarrin.Node

func (h *hookedItem) BeforeCreate(*gorm.DB) error {
	h.ID = sqltype.ID(hookNode.Generate())
	return nil
}

// BenchmarkAddedToCreate reports the time that the plugin, and a hook with
// bwmarrin/snowflake, add to a DryRun of rows with preset keys. The three take
// turns, and the fastest turn of each counts, because the differences are
// smaller than the drift between separate benchmarks.
func BenchmarkAddedToCreate(b *testing.B) {
	ids := leased(b, snowflake.Twitter())
	hookNode = peerNode(b, snowflake.Twitter())
	open := func() *gorm.DB {
		db, err := gorm.Open(tests.DummyDialector{}, &gorm.Config{DryRun: true, SkipDefaultTransaction: true, Logger: logger.Discard})
		if err != nil {
			b.Fatal(err)
		}
		return db
	}
	bare, plugged := open(), open()
	if err := plugged.Use(gormid.New(ids)); err != nil {
		b.Fatal(err)
	}
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint("rows=", n), func(b *testing.B) {
			preset, plugin, hook := time.Hour, time.Hour, time.Hour
			for b.Loop() {
				preset = min(preset, timeCreates(b, bare, item{ID: 1 << 60}, n))
				plugin = min(plugin, timeCreates(b, plugged, item{}, n))
				hook = min(hook, timeCreates(b, bare, hookedItem{}, n))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(preset), "preset-ns")
			b.ReportMetric(float64(plugin-preset), "plugin-added-ns")
			b.ReportMetric(float64(hook-preset), "hook-added-ns")
		})
	}
}

// timeCreates returns the mean time of a Create of n copies of row.
func timeCreates[T any](b *testing.B, db *gorm.DB, row T, n int) time.Duration {
	rows, repeats := make([]T, n), max(100/n, 1)
	var dest any = &rows
	if n == 1 {
		dest = &rows[0]
	}
	began := time.Now()
	for range repeats {
		for i := range rows {
			rows[i] = row
		}
		if err := db.Create(dest).Error; err != nil {
			b.Fatal(err)
		}
	}
	return time.Since(began) / time.Duration(repeats)
}
