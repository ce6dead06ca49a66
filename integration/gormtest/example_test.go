package gormtest_test

import (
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
	ID     sqltype.ID
	UserID sqltype.Of[User]
	Number int64 `firn:"source:orders"`
}

type Coupon struct {
	gorm.Model `firn:"fill"`
}

func Example() {
	db, err := gorm.Open(sqlite.Open(":memory:"))
	if err != nil {
		log.Fatal(err)
	}
	ids, numbers := firntest.NewCounter(100), firntest.NewCounter(1)

	if err := db.Use(gormid.New(ids, gormid.WithSource("orders", numbers))); err != nil {
		log.Fatal(err)
	}

	if err := db.AutoMigrate(&User{}, &Order{}, &Coupon{}); err != nil {
		log.Fatal(err)
	}

	first, again := User{Email: "ada@example.com"}, User{Email: "ada@example.com"}
	db.Create(&first)
	db.Clauses(clause.OnConflict{DoNothing: true}).Create(&again)
	fmt.Println(again.ID == first.ID) // true

	order, coupon := Order{UserID: again.ID}, Coupon{}
	db.Create(&order)
	db.Create(&coupon)
	fmt.Println(order.UserID, order.ID, order.Number, coupon.ID)
	// Output:
	// true
	// 100 102 1 103
}
