package gormid_test

import (
	"errors"
	"fmt"
	"log"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

type User struct {
	ID    sqltype.Of[User]
	Email string `gorm:"size:254;uniqueIndex"`
}

type Order struct {
	gormid.Model
	UserID sqltype.Of[User]
	Number int64 `firn:"source:orders"`
}

func Example() {
	db, err := gorm.Open(sqlite.Open(":memory:"))
	if err != nil {
		log.Fatal(err)
	}
	plugin := gormid.New(firntest.NewCounter(100), gormid.WithSource("orders", firntest.NewCounter(1)))
	if err := errors.Join(db.Use(plugin), db.AutoMigrate(&User{}, &Order{})); err != nil {
		log.Fatal(err)
	}

	first, again := User{Email: "ada@example.com"}, User{Email: "ada@example.com"}
	db.Create(&first)
	db.Clauses(clause.OnConflict{DoNothing: true}).Create(&again)
	fmt.Println(again.ID == first.ID) // true

	order := Order{UserID: again.ID}
	db.Create(&order)
	fmt.Println(order.UserID, order.ID, order.Number)
	// Output:
	// true
	// 100 102 1
}
