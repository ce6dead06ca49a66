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
// Each prepares a call on n rows, in a transaction that holds n labels.
var gormCalls = []struct {
	name    string
	prepare func(tx *gorm.DB, stored []label) func() *gorm.DB
}{
	{"find", func(tx *gorm.DB, stored []label) func() *gorm.DB {
		ids := make([]int64, len(stored))
		for i := range ids {
			ids[i] = stored[i].ID
		}
		return func() *gorm.DB { return tx.Find(&[]label{}, ids) }
	}},
	{"update", func(tx *gorm.DB, stored []label) func() *gorm.DB {
		return func() *gorm.DB {
			return tx.Model(&stored).Updates(map[string]any{"name": gorm.Expr("name || '.'")})
		}
	}},
	{"save", func(tx *gorm.DB, stored []label) func() *gorm.DB {
		return func() *gorm.DB { return tx.Save(&stored) }
	}},
	{"maps", func(tx *gorm.DB, stored []label) func() *gorm.DB {
		rows := make([]map[string]any, len(stored))
		for i := range rows {
			rows[i] = map[string]any{"title": stored[i].Name}
		}
		return func() *gorm.DB { return tx.Table("articles").Create(rows) }
	}},
	{"many2many", func(tx *gorm.DB, stored []label) func() *gorm.DB {
		rows := make([]article, len(stored))
		for i := range rows {
			rows[i].Labels = []label{stored[i/2], {Name: "new" + stored[i].Name}}
		}
		return func() *gorm.DB { return tx.Create(&rows) }
	}},
	{"parents", func(tx *gorm.DB, stored []label) func() *gorm.DB {
		rows := make([]article, len(stored))
		for i := range rows {
			rows[i].Parent = &article{}
		}
		return func() *gorm.DB { return tx.Create(&rows) }
	}},
}

func labels(n int) []label {
	rows := make([]label, n)
	for i := range rows {
		rows[i].Name = strconv.Itoa(i)
	}
	return rows
}

// BenchmarkGORMCalls shows how the plugin's cost grows. It uses SQLite, where that cost shows most.
func BenchmarkGORMCalls(b *testing.B) {
	for _, call := range gormCalls {
		for _, n := range []int{1, 1000, 10_000} {
			b.Run(fmt.Sprintf("%s-%d", call.name, n), func(b *testing.B) {
				plugin := gormid.New(leased(b, snowflake.Twitter()), gormid.WithIntegerKeys(), gormid.WithLargeNumbers())
				var dbs []*gorm.DB
				for _, plugins := range [][]gorm.Plugin{nil, {plugin}} {
					db := openShop(b, testdb.SQLite, testdb.New(b, testdb.SQLite).Open(b), "", plugins...)
					migrator := db.Migrator()
					if plugins != nil {
						migrator = gormid.Migrator(db)
					}
					must(b, migrator.AutoMigrate(&article{}))
					dbs = append(dbs, db)
				}
				var took [2][]time.Duration
				for b.Loop() {
					for who, db := range dbs {
						tx, stored := db.Begin(), labels(n)
						must(b, tx.Create(&stored).Error)
						run, start := call.prepare(tx, stored), time.Now()
						must(b, run().Error)
						took[who] = append(took[who], time.Since(start))
						must(b, tx.Rollback().Error)
					}
				}
				b.ReportMetric(median(took[1]), "ns/op")
				b.ReportMetric(median(took[1])/median(took[0]), "x-auto-increment")
			})
		}
	}
}
