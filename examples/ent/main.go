// This example stores a user and an order through Ent, and prints the order as JSON.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log"
	"os"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	_ "github.com/mattn/go-sqlite3"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/examples/ent/ent" // your generated client
)

//go:generate go tool ent generate ./ent/schema

func main() {
	ctx := context.Background()
	db, err := sql.Open("sqlite3", "file:shop?mode=memory&cache=shared&_fk=1")
	check(err)
	defer db.Close()

	ids, err := assigner.Open(ctx, db)
	check(err)
	defer ids.Close()
	client := ent.NewClient(ent.Driver(entsql.OpenDB(dialect.SQLite, db)))
	client.Use(entid.Hook(ids))

	check(client.Schema.Create(ctx))
	ada, err := client.User.Create().SetName("Ada").Save(ctx)
	check(err)
	order, err := client.Order.Create().SetItem("ice axe").SetUser(ada).Save(ctx)
	check(err)
	check(json.NewEncoder(os.Stdout).Encode(order))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
