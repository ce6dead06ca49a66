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
	Name   string     `json:"name"`
	Orders []order    `json:"orders"`
}

type order struct {
	ID     sqltype.ID `json:"id"`
	UserID sqltype.ID `json:"user_id"`
	Item   string     `json:"item"`
}

func main() {
	db, err := gorm.Open(sqlite.Open(":memory:"))
	check(err)
	sqlDB, err := db.DB()
	check(err)

	ids, err := assigner.Open(context.Background(), sqlDB) // leases a worker ID and keeps it renewed
	check(err)
	defer ids.Close()
	check(db.Use(gormid.New(ids)))

	check(db.AutoMigrate(&user{}, &order{}))
	check(db.Create(&user{Name: "Ada", Orders: []order{{Item: "rope"}, {Item: "crampons"}}}).Error)

	var stored user
	check(db.Preload("Orders").First(&stored).Error)
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	check(out.Encode(stored))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
