// This program prints the result of a create for each kind of key.
package main

import (
	"context"
	"fmt"
	"log"

	_ "github.com/mattn/go-sqlite3"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"

	"example.com/shop/ent"
)

func main() {
	ctx := context.Background()
	client, err := ent.Open("sqlite3", "file:app?mode=memory&_fk=1")
	if err == nil {
		err = client.Schema.Create(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
	client.Use(entid.Hook(firntest.NewCounter(100)))
	fmt.Println(client.User.Create().Exec(ctx))
	fmt.Println(client.Order.Create().Exec(ctx))
	fmt.Println(client.Order.Create().SetID(7).Exec(ctx))
	fmt.Println(client.User.Query().CountX(ctx)+client.Order.Query().CountX(ctx), "rows, and", client.Note.Create().SaveX(ctx))
}
