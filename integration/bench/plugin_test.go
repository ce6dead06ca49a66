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
// turns, and the fastest turn of each counts, because the differences are smaller
// than the drift between separate benchmarks. Each round has new handles, since one
// can be slower than another by as much.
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
	for _, n := range []int{1, 1000} {
		b.Run(fmt.Sprint("rows=", n), func(b *testing.B) {
			var presets, plugins, hooks []time.Duration
			for b.Loop() {
				bare, plugged, hooked := open(), open(), open()
				must(b, plugged.Use(gormid.New(ids)))
				preset, plugin, hook := time.Hour, time.Hour, time.Hour
				for range 20 {
					preset = min(preset, timeCreates(b, bare, item{ID: 1 << 60}, n))
					plugin = min(plugin, timeCreates(b, plugged, item{}, n))
					hook = min(hook, timeCreates(b, hooked, hookedItem{}, n))
				}
				presets, plugins, hooks = append(presets, preset), append(plugins, plugin-preset), append(hooks, hook-preset)
			}
			b.ReportMetric(median(presets), "ns/op")
			b.ReportMetric(median(plugins), "plugin-added-ns")
			b.ReportMetric(median(hooks), "hook-added-ns")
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
