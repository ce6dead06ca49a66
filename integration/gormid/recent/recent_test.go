// Package recent tests the calls that the oldest supported GORM lacks.
package recent

import (
	"errors"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { testdb.Main(m) }

type Post struct {
	ID   sqltype.ID
	Tags []Tag `gorm:"many2many:post_tags"`
}

type Tag struct {
	ID   sqltype.ID
	Name string `gorm:"size:50;unique"`
}

func TestRecentCallsGetKeys(t *testing.T) {
	testdb.Each(t, func(t *testing.T, database testdb.Database) {
		const firstID = 2139262887754630731
		db, err := gorm.Open(gormdb.Dialector(database.Kind, database.Open(t)), &gorm.Config{Logger: logger.Discard})
		if err != nil {
			t.Fatal(err)
		}
		ctx, post, result, batch := t.Context(), Post{}, gorm.WithResult(), gorm.WithResult()
		one, again, many := Tag{Name: "a"}, Tag{Name: "a"}, []Tag{{Name: "b"}, {Name: "c"}, {Name: "d"}}
		err = errors.Join(
			db.Use(gormid.New(firntest.NewCounter(firstID))),
			db.AutoMigrate(&Post{}),
			gorm.G[Tag](db, result).Create(ctx, &one),
			gorm.G[Tag](db, clause.OnConflict{DoNothing: true}).Create(ctx, &again),
			gorm.G[Tag](db, clause.OnConflict{DoNothing: true}, batch).CreateInBatches(ctx, &many, 3),
			gorm.G[Tag](db).Set(clause.Assignment{Column: clause.Column{Name: "name"}, Value: "set"}).Create(ctx),
			db.Create(&post).Error,
			db.Model(&post).Association("Tags").Append(map[string]any{"name": "from a map"}))
		if err != nil {
			t.Fatal(err)
		}
		if again != one || result.RowsAffected != 1 || batch.RowsAffected != 3 {
			t.Errorf("got %v after %v, which affected %d rows, and a batch %d", again, one, result.RowsAffected, batch.RowsAffected)
		}
		if n, err := gorm.G[Tag](db).Where("id >= ?", firstID).Count(ctx, "*"); err != nil || n != 6 {
			t.Errorf("got %d tags with keys (%v), want 6", n, err)
		}
		if tags, err := gorm.G[Tag](db).Where("id", []sqltype.ID{many[0].ID, many[2].ID}).Find(ctx); err != nil || len(tags) != 2 {
			t.Errorf("got %v (%v), want two tags", tags, err)
		}
		if n := db.Model(&post).Association("Tags").Count(); n != 1 {
			t.Errorf("the post has %d tags, want 1", n)
		}
	})
}
