// This example stores a user and two orders through Ent, and prints them.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"log"
	"os"

	"entgo.io/ent/dialect"
	_ "github.com/mattn/go-sqlite3"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/examples/ent/ent"
)

//go:generate go tool ent generate ./ent/schema

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	db, err := sql.Open("sqlite3", "file:shop?mode=memory&cache=shared&_fk=1")
	if err != nil {
		return err
	}
	defer db.Close()

	ids, err := assigner.Open(ctx, db)
	if err != nil {
		return err
	}
	defer ids.Close()

	client := ent.NewClient(ent.Driver(entid.OpenDB(dialect.SQLite, db)))
	client.Use(entid.Hook(ids))

	if err := client.Schema.Create(ctx); err != nil {
		return err
	}
	// Ent's X methods panic on an error, which suits only an example.
	ada := client.User.Create().SetName("Ada").SaveX(ctx)
	client.Order.CreateBulk(
		client.Order.Create().SetItem("crampons").SetUser(ada),
		client.Order.Create().SetItem("ice axe").SetUser(ada),
	).ExecX(ctx)

	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(client.User.Query().WithOrders().OnlyX(ctx))
}
