// Quickstart stores a user and two orders under Firn's keys, and prints them as JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

type user struct {
	ID     sqltype.ID `json:"id"` // BIGINT in SQL, a string in JSON
	Orders []order    `json:"orders"`
}

type order struct {
	ID     sqltype.ID `json:"id"`
	UserID sqltype.ID `json:"user_id"`
}

func main() {
	db, err := gorm.Open(sqlite.Open(":memory:")) // or MySQL, MariaDB or PostgreSQL
	check(err)
	sqlDB, err := db.DB()
	check(err)

	ids, err := assigner.Open(context.Background(), sqlDB) // leases a worker and keeps it renewed
	check(err)
	defer ids.Close()
	check(db.Use(gormid.New(ids)))

	check(db.AutoMigrate(&user{}, &order{}))
	ada := user{Orders: []order{{}, {}}}
	check(db.Create(&ada).Error)
	check(json.NewEncoder(os.Stdout).Encode(ada)) // {"id":"2139262887754630731","orders":[…]}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
