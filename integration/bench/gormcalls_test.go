package bench

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

type (
	article struct {
		ID       int64
		Title    string
		ParentID *int64
		Parent   *article
		Labels   []label `gorm:"many2many:article_labels"`
	}
	label struct {
		ID   int64
		Name string `gorm:"uniqueIndex"`
	}
)

// gormCalls are the calls other than plain writes in which the plugin has a part.
// Each prepares a call on n rows, in a transaction that holds n labels. key gives each preset key, or zero.
var gormCalls = []struct {
	name    string
	prepare func(tx *gorm.DB, stored []label, key func() int64) func() *gorm.DB
}{
	{"find", func(tx *gorm.DB, stored []label, _ func() int64) func() *gorm.DB {
		ids := make([]int64, len(stored))
		for i := range ids {
			ids[i] = stored[i].ID
		}
		return func() *gorm.DB { return tx.Find(&[]label{}, ids) }
	}},
	{"update", func(tx *gorm.DB, stored []label, _ func() int64) func() *gorm.DB {
		return func() *gorm.DB {
			return tx.Model(&stored).Updates(map[string]any{"name": gorm.Expr("name || '.'")})
		}
	}},
	{"save", func(tx *gorm.DB, stored []label, _ func() int64) func() *gorm.DB {
		return func() *gorm.DB { return tx.Save(&stored) }
	}},
	{"maps", func(tx *gorm.DB, stored []label, key func() int64) func() *gorm.DB {
		rows := make([]map[string]any, len(stored))
		for i := range rows {
			rows[i] = map[string]any{"title": stored[i].Name}
			if id := key(); id != 0 {
				rows[i]["id"] = id
			}
		}
		return func() *gorm.DB { return tx.Table("articles").Create(rows) }
	}},
	{"many2many", func(tx *gorm.DB, stored []label, key func() int64) func() *gorm.DB {
		rows := make([]article, len(stored))
		for i := range rows {
			rows[i] = article{ID: key(), Labels: []label{stored[i/2], {ID: key(), Name: "new" + stored[i].Name}}}
		}
		return func() *gorm.DB { return tx.Create(&rows) }
	}},
	{"parents", func(tx *gorm.DB, stored []label, key func() int64) func() *gorm.DB {
		rows := make([]article, len(stored))
		for i := range rows {
			rows[i] = article{ID: key(), Parent: &article{ID: key()}}
		}
		return func() *gorm.DB { return tx.Create(&rows) }
	}},
}

func labels(n int, key func() int64) []label {
	rows := make([]label, n)
	for i := range rows {
		rows[i] = label{ID: key(), Name: strconv.Itoa(i)}
	}
	return rows
}

// BenchmarkGORMCalls shows how the plugin's cost grows. It uses SQLite, where that cost shows most.
// Preset keys, in Firn's tables but with no plugin, show what any generator would cost.
func BenchmarkGORMCalls(b *testing.B) {
	for _, call := range gormCalls {
		for _, n := range []int{1, 1000, 10_000} {
			b.Run(fmt.Sprintf("%s-%d", call.name, n), func(b *testing.B) {
				ids, pool := leased(b, snowflake.Twitter()), testdb.New(b, testdb.SQLite).Open(b)
				auto, preset := openShop(b, testdb.SQLite, testdb.New(b, testdb.SQLite).Open(b), ""), openShop(b, testdb.SQLite, pool, "")
				firn := openShop(b, testdb.SQLite, pool, "", gormid.New(ids, gormid.WithIntegerKeys(), gormid.WithLargeNumbers()))
				must(b, auto.AutoMigrate(&article{}))
				must(b, gormid.Migrator(firn).AutoMigrate(&article{}))
				var took [3][]time.Duration
				for b.Loop() {
					for who, db := range []*gorm.DB{auto, firn, preset} {
						key := func() int64 {
							if db != preset {
								return 0
							}
							id, err := ids.Next(b.Context())
							must(b, err)
							return int64(id)
						}
						tx, stored := db.Begin(), labels(n, key)
						must(b, tx.Create(&stored).Error)
						run, start := call.prepare(tx, stored, key), time.Now()
						must(b, run().Error)
						took[who] = append(took[who], time.Since(start))
						must(b, tx.Rollback().Error)
					}
				}
				b.ReportMetric(median(took[1]), "ns/op")
				b.ReportMetric(median(took[1])/median(took[0]), "x-auto-increment")
				b.ReportMetric(median(took[1])/median(took[2]), "x-preset")
			})
		}
	}
}
