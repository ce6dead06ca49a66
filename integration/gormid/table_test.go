//go:build go1.24

package gormid

import (
	"database/sql"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/schema"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// A Gallery has keys of type K, to which its images refer by a field of type F.
type Gallery[K, F any] struct {
	ID    K
	Image *Image[F] `gorm:"polymorphic:Owner;polymorphicValue:g"`
}

func (Gallery[K, F]) TableName() string { return "galleries" }

type Image[F any] struct {
	ID        sqltype.ID
	OwnerID   F
	OwnerType string `gorm:"size:10"`
}

func (Image[F]) TableName() string { return "images" }

// galleries makes 20 galleries with neighbouring keys, whose images hold those keys as text.
func (e *env) galleries() {
	e.table("galleries", "id BIGINT PRIMARY KEY")
	e.table("images", "id BIGINT PRIMARY KEY, owner_id VARCHAR(32), owner_type VARCHAR(10)")
	for i := range sqltype.ID(20) {
		e.ok(e.db.Exec("INSERT INTO galleries VALUES (?)", firstID+500+i))
		e.ok(e.db.Exec("INSERT INTO images VALUES (?, ?, 'g')", i+1, (firstID + 500 + i).String()))
	}
}

// otherSchema makes a schema that lasts as long as the case.
func (e *env) otherSchema() string {
	name := e.schema() + "_other"
	e.ok(e.db.Exec("CREATE SCHEMA " + name))
	e.Cleanup(func() { e.ok(e.db.Exec("DROP SCHEMA " + name)) })
	return name
}

// tableCases cover what the plugin must know of the table behind a model.
var tableCases = table{
	"no Create stores a NULL key in a table from GORM's own AutoMigrate": func(e *env) {
		type Tote struct {
			ID   sqltype.ID
			Name string
		}
		type Numbered struct {
			ID   int64
			Name string
		}
		type Keyless struct{ Name string }
		e.migrate(e.withoutPlugin(), &Tote{})
		known := e.open(e.pool, &gorm.Config{}, e.ids, gormid.WithModels(&Tote{}))
		for _, rows := range []any{row{"name": "a"}, []row{{"ID": 7}, {"ID": nil}}, &Keyless{"a"}, &Numbered{}, []Numbered{{ID: 7}, {}}} {
			e.fails(e.db.Table("totes").Create(rows))
		}
		e.fails(e.db.Table("totes").Omit("id").Create(&Numbered{ID: 7}))
		e.fails(known.Table("totes").Create(&Numbered{}))
		e.count("totes", 0)

		e.ok(e.db.Table("totes").Create(&Numbered{ID: 7}))
		e.ok(e.db.Table("totes").Create(row{"id": 8}))
		e.ok(known.Table("totes").Create(&Keyless{"a"}))
		e.count("totes WHERE id IS NOT NULL", 3)
	},
	"each step of the advice for a foreign key in a text column is safe": func(e *env) {
		if !e.Kind.IsMySQL() {
			return // the others do not compare text with a number as floats
		}
		e.galleries()
		e.fails(e.db.Create(&Gallery[sqltype.ID, string]{Image: &Image[string]{}}), "make it a sqltype.ID", "BIGINT")

		type Retyped = Gallery[sqltype.ID, sqltype.ID]
		one := &Retyped{ID: firstID + 505}
		for _, result := range []*gorm.DB{
			e.db.Select("Image").Delete(one),
			e.db.Joins("Image").Find(&[]Retyped{}),
			e.db.Preload("Image").Find(&[]Retyped{}),
			e.db.Create(&Retyped{Image: &Image[sqltype.ID]{}}),
		} {
			e.fails(result, "OwnerID", "varchar", "BIGINT")
		}
		e.count("images", 20)

		e.must(gormid.Migrator(e.db).AutoMigrate(&Image[sqltype.ID]{}))
		e.ok(e.db.Select("Image").Delete(one))
		e.count("images", 19)
	},
	"an ID that is compared with a text column matches no neighbour": func(e *env) {
		if !e.Kind.IsMySQL() {
			return
		}
		e.galleries()
		e.ok(e.db.Exec("INSERT INTO images VALUES (21, '7', 'g')"))
		db, id := e.withIntegerKeys(), firstID+505
		images := db.Model(&Image[string]{}).Session(&gorm.Session{})
		for want, queries := range map[int64][]*gorm.DB{
			1:  {images.Where("owner_id", id), images.Where("id > ? AND `owner_id` = ?", 0, int64(id)), db.Table("images AS i").Where(row{"owner_id": &id})},
			2:  {images.Where("owner_id IN (?)", []int64{7, int64(id)}), images.Where("owner_id", list(id, id+1)), images.Where("owner_id IN (?, ?)", id, id+1)},
			20: {images.Not("owner_id", id), images.Where("images.owner_id NOT IN ?", list(id))},
		} {
			for i, query := range queries {
				var n int64
				e.ok(query.Count(&n))
				equal(e, fmt.Sprint("rows of query ", i), n, want)
			}
		}
		e.ok(db.Select("Image").Delete(&Gallery[int64, string]{ID: int64(id)}))
		e.ok(db.Select("Image").Delete(&Gallery[sqltype.ID, string]{ID: id + 1}))
		e.count("images", 19)
		e.finds(db, []any{&Gallery[int64, string]{}}, "text images.owner_id")
	},
	"an ID matches no neighbour in a subquery, a named parameter or a foreign key of several columns": func(e *env) {
		if !e.Kind.IsMySQL() {
			return
		}
		e.galleries()
		id := firstID + 505
		for name, where := range map[string]func(*gorm.DB) *gorm.DB{
			"subquery": func(db *gorm.DB) *gorm.DB {
				return db.Table("galleries").Where("id IN (?)", db.Model(&Image[string]{}).Select("id + ?", firstID+499).Where("owner_id = ?", id))
			},
			"subquery without a model": func(db *gorm.DB) *gorm.DB {
				return db.Table("galleries").Where("id IN (?)", db.Table("images").Select("id + ?", firstID+499).Where("owner_id = ?", id))
			},
			"sql.Named": func(db *gorm.DB) *gorm.DB {
				return db.Table("images").Where("id > @owners AND owner_id = @owner", sql.Named("owners", 0), sql.Named("owner", id))
			},
			"named in a map": func(db *gorm.DB) *gorm.DB { return db.Table("images").Where("owner_id IN @ids", row{"ids": list(id)}) },
			"several columns": func(db *gorm.DB) *gorm.DB { // as GORM loads and deletes children
				column, values := schema.ToQueryValues("images", []string{"owner_type", "owner_id"}, [][]any{{"g", id}})
				return db.Table("images").Where(clause.IN{Column: column, Values: values})
			},
		} {
			var n int64
			e.ok(where(e.withIntegerKeys()).Count(&n))
			equal(e, name, n, 1)
		}
	},
	"a row that has its key is stored in a table whose model is unknown": func(e *env) {
		type Like struct{ PostID, UserID sqltype.ID }
		e.table("likes", "post_id BIGINT, user_id BIGINT, PRIMARY KEY (post_id, user_id)")
		e.ok(e.db.Model(&Like{}).Create(row{"PostID": 1, "UserID": 2}))

		type Legacy struct {
			Code sqltype.ID `gorm:"column:LegacyCode"`
		}
		e.table("legacies", e.db.Statement.Quote("LegacyCode")+" BIGINT PRIMARY KEY")
		e.ok(e.db.Table("legacies").Create(row{"LegacyCode": 1}))
		e.ok(e.db.Create(&Legacy{2}))

		e.ok(e.db.Exec("DROP TABLE legacies"))
		e.ok(e.db.Exec("CREATE TABLE legacies (name TEXT)"))
		e.ok(e.db.Table("legacies").Create(row{"name": "no key is needed now"}))
	},
	"a table that is created again without its key gets none": func(e *env) {
		type Vote struct{ UserID, PostID sqltype.ID }
		votes := gormid.Migrator(e.db.Table("votes"))
		e.must(votes.AutoMigrate(&Toy{}))
		e.must(e.db.Migrator().DropTable("votes"))
		e.migrate(e.db, &Vote{})
		e.ok(e.db.Create(&Vote{1, 2}))
	},
	"tables of one name in two schemas are each filled by their own rule": func(e *env) {
		if e.Kind == testdb.SQLite {
			return // it attaches a schema to one connection
		}
		type Record struct {
			ID   int64
			Name string
		}
		type Keyless struct{ Name string }
		here, there := e.schema()+".records", e.otherSchema()+".records"
		e.table(there, "id SERIAL PRIMARY KEY, name TEXT")
		db := e.withIntegerKeys()
		e.migrate(db, &Record{})
		for _, name := range []string{"records", here, there} {
			e.ok(db.Table(name).Create(row{"name": "map"}))
			e.ok(db.Table(name).Create(&Keyless{"struct"}))
		}
		e.count("records WHERE id >= "+firstID.String(), 4)
		e.selects(list(1, 2), "SELECT id FROM "+there)

		db = e.withIntegerKeys(gormid.WithoutTables(there))
		filled, counted := Record{Name: "filled"}, Record{}
		e.ok(db.Create(&filled))
		e.ok(db.Table(there).Create(&counted))
		e.stored(sqltype.ID(filled.ID), "records", "name = 'filled'")
		equal(e, "key in the other schema", counted.ID, 3)
	},
	"a table is migrated and excluded by its whole name": func(e *env) {
		if e.Kind == testdb.SQLite {
			return
		}
		there := e.otherSchema() + ".serials"
		db := e.withIntegerKeys(gormid.WithoutTables("serials"))
		e.Cleanup(func() { e.ok(db.Exec("DROP TABLE " + there)) })
		type Bare struct {
			ID   int64
			Name string
		}
		e.must(gormid.Migrator(db.Table(there)).CreateTable(&Bare{}))
		e.ok(db.Table(there).Create(row{"name": "a"}))
		e.ok(db.Table("serials").Create(row{"name": "a"}))
		e.selects(list(firstID), "SELECT id FROM "+there)
		e.count("serials WHERE id < 1000", 1)
	},
}
