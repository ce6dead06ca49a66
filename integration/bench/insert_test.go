package bench

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	entsql "entgo.io/ent/dialect/sql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	entparent "github.com/firnid/firn/integration/generated/club/ent/parent"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A write is one call of an ORM. In an upsert, every other parent exists already.
type write struct {
	name              string
	parents, children int // children for each parent
	upsert            bool
}

var writes = []write{
	{name: "single", parents: 1},
	{name: "batch", parents: 1000},
	{name: "associations", parents: 10, children: 10},
	{name: "upsert", parents: 100, upsert: true},
	{name: "large-upsert", parents: 5000, upsert: true},
}

// A writer stores the named parents. key gives each preset key, or zero.
type writer func(w write, names []string, key func() sqltype.ID) error

// BenchmarkInsert times real writes with keys that Firn fills, and with preset keys
// and no Firn at all. The two take turns on one table, since their difference is far
// smaller than the drift of a database. "±%" is the standard error of "%added".
func BenchmarkInsert(b *testing.B) {
	for _, orm := range []struct {
		name string
		open func(*testing.B, testdb.Kind, *sql.DB, sqltype.Source) (preset, firn writer)
	}{{"gorm", gormWriters}, {"ent", entWriters}} {
		for _, kind := range testdb.Kinds {
			for _, w := range writes {
				b.Run(fmt.Sprintf("orm=%s/db=%s/%s", orm.name, kind, w.name), func(b *testing.B) {
					ids := leased(b, snowflake.Twitter())
					preset, firn := orm.open(b, kind, testdb.New(b, kind).Open(b), ids)
					takeTurns(b, w, ids, [2]writer{preset, firn})
				})
			}
		}
	}
}

var garbage []byte

func takeTurns(b *testing.B, w write, ids sqltype.Source, writers [2]writer) {
	var took [2][]time.Duration
	names, keys, serial := make([]string, w.parents), make([]sqltype.ID, w.parents*(1+w.children)), 0
	// Garbage collection is periodic. Without a random order and a random amount of
	// garbage between the turns, it falls mostly on one side.
	random := rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		for _, who := range random.Perm(2) {
			garbage = make([]byte, random.IntN(1+4096*len(keys)))
			garbage = nil
			for i := range names {
				if serial++; names[i] == "" || !w.upsert || i%2 == 0 {
					names[i] = strconv.Itoa(1e9 + serial)
				}
			}
			if clear(keys); who == 0 {
				must(b, ids.Fill(b.Context(), keys))
			}
			used, start := 0, time.Now()
			err := writers[who](w, names, func() sqltype.ID { used++; return keys[used-1] })
			took[who] = append(took[who], time.Since(start))
			must(b, err)
		}
	}
	added, standardError := percentAdded(took[0], took[1])
	b.ReportMetric(median(took[1]), "ns/op")
	b.ReportMetric(added, "%added")
	b.ReportMetric(standardError, "±%")
}

// percentAdded is the geometric mean of the turns' ratios. Unlike a median, it counts
// garbage collection. A stall counts only as much as the 5th or 95th percentile.
func percentAdded(base, took []time.Duration) (added, standardError float64) {
	logs := make([]float64, len(took))
	for i := range logs {
		logs[i] = math.Log(float64(took[i]) / float64(base[i]))
	}
	slices.Sort(logs)
	var sum, squares float64
	n, outliers := float64(len(logs)), len(logs)/20
	for _, l := range logs {
		l = min(max(l, logs[outliers]), logs[len(logs)-1-outliers])
		sum, squares = sum+l, squares+l*l
	}
	mean := sum / n
	return 100 * math.Expm1(mean), 100 * math.Sqrt((squares/n-mean*mean)/n) / 0.9
}

func median(took []time.Duration) float64 {
	slices.Sort(took)
	return float64(took[len(took)/2])
}

func must(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

type parent struct {
	ID       sqltype.ID
	Name     string `gorm:"size:64;uniqueIndex"`
	Children []child
}

type child struct {
	ID       sqltype.ID
	ParentID sqltype.ID `gorm:"index"`
	Name     string
}

func gormWriters(b *testing.B, kind testdb.Kind, pool *sql.DB, ids sqltype.Source) (preset, firn writer) {
	open := func(plugins ...gorm.Plugin) writer {
		db, err := gorm.Open(gormdb.Dialector(kind, pool), &gorm.Config{Logger: logger.Discard})
		must(b, err)
		must(b, db.AutoMigrate(&parent{}, &child{}))
		for _, plugin := range plugins {
			must(b, db.Use(plugin))
		}
		return func(w write, names []string, key func() sqltype.ID) error {
			rows := make([]parent, len(names))
			for i, name := range names {
				rows[i] = parent{ID: key(), Name: name}
				for range w.children {
					rows[i].Children = append(rows[i].Children, child{ID: key(), Name: name})
				}
			}
			if w.upsert {
				return db.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, DoNothing: true}).Create(rows).Error
			}
			return db.Create(rows).Error
		}
	}
	return open(), open(gormid.New(ids))
}

func entWriters(b *testing.B, kind testdb.Kind, pool *sql.DB, ids sqltype.Source) (preset, firn writer) {
	hooked := enttest.Client(kind, pool)
	hooked.Use(entid.Hook(ids))
	enttest.Migrate(b, hooked)
	ctx := b.Context()
	on := func(client *ent.Client) writer {
		return func(w write, names []string, key func() sqltype.ID) error {
			if len(names) == 1 {
				return keyed(client.Parent.Create(), key()).SetName(names[0]).Exec(ctx)
			}
			bulk := client.Parent.MapCreateBulk(names, func(c *ent.ParentCreate, i int) { keyed(c, key()).SetName(names[i]) })
			if w.upsert {
				return bulk.OnConflictColumns(entparent.FieldName).UpdateNewValues().Exec(ctx)
			}
			parents, err := bulk.Save(ctx)
			if err != nil || w.children == 0 {
				return err
			}
			return client.Child.MapCreateBulk(make([]struct{}, len(names)*w.children), func(c *ent.ChildCreate, i int) {
				keyed(c, key()).SetName("child").SetParent(parents[i/w.children])
			}).Exec(ctx)
		}
	}
	return on(ent.NewClient(ent.Driver(entsql.OpenDB(enttest.Dialect(kind), pool)))), on(hooked)
}

// keyed presets a builder's key, unless that is zero.
func keyed[B interface{ SetID(sqltype.ID) B }](builder B, key sqltype.ID) B {
	if key != 0 {
		builder.SetID(key)
	}
	return builder
}
