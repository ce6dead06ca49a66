package gormid_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/utils/tests"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

// openDB stands for gorm.Open with your driver. Its database stores nothing.
func openDB() *gorm.DB {
	db, err := gorm.Open(tests.DummyDialector{}, &gorm.Config{DryRun: true, Logger: logger.Discard})
	if err != nil {
		log.Fatal(err)
	}
	return db
}

func Example() {
	type User struct {
		ID   sqltype.Of[User]
		Name string
	}

	db := openDB()
	ids := firntest.NewCounter(2139262887754630731) // in an application, from assigner.Open
	if err := db.Use(gormid.New(ids)); err != nil {
		log.Fatal(err)
	}

	user := User{Name: "Ada"}
	if err := db.Create(&user).Error; err != nil {
		log.Fatal(err)
	}
	data, _ := json.Marshal(user)
	fmt.Println(string(data))
	// Output: {"ID":"2139262887754630731","Name":"Ada"}
}

func ExampleWithIntegerKeys() {
	type Product struct{ gorm.Model }

	db := openDB()
	ids := firntest.NewCounter(1_000_000_000_000) // small enough for JavaScript
	if err := db.Use(gormid.New(ids, gormid.WithIntegerKeys(), gormid.WithoutTables("casbin_rule"))); err != nil {
		log.Fatal(err)
	}

	var product Product
	if err := db.Create(&product).Error; err != nil {
		log.Fatal(err)
	}
	fmt.Println(product.ID)
	// Output: 1000000000000
}

func ExampleWithSource() {
	type Order struct {
		gormid.Model
		Number int64 `firn:"source:orders"`
	}

	db := openDB()
	ids, numbers := firntest.NewCounter(2139262887754630731), firntest.NewCounter(1)
	if err := db.Use(gormid.New(ids, gormid.WithSource("orders", numbers))); err != nil {
		log.Fatal(err)
	}

	var order Order
	if err := db.Create(&order).Error; err != nil {
		log.Fatal(err)
	}
	fmt.Println(order.ID, order.Number)
	// Output: 2139262887754630731 1
}

type Photo struct {
	gormid.Model
	Path string
}

func (p *Photo) BeforeCreate(tx *gorm.DB) error {
	id, err := gormid.Key(tx)
	p.Path = "photos/" + id.String()
	return err
}

func ExampleKey() {
	db := openDB()
	if err := db.Use(gormid.New(firntest.NewCounter(100))); err != nil {
		log.Fatal(err)
	}

	photos := make([]Photo, 2) // their BeforeCreate hook calls gormid.Key
	if err := db.Create(photos).Error; err != nil {
		log.Fatal(err)
	}
	fmt.Println(photos[1].ID, photos[1].Path)
	// Output: 101 photos/101
}

func ExampleMigrator() {
	db := openDB() // with the plugin

	err := gormid.Migrator(db).AutoMigrate(&Photo{})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleAudit() {
	ctx, db := context.Background(), openDB() // with the plugin, and migrated

	findings, err := gormid.Audit(ctx, db, &Photo{})
	if err != nil {
		log.Fatal(err)
	}
	for _, finding := range findings {
		log.Print(finding)
	}
}
