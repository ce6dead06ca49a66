//go:build ignore

// This program generates the shop's Ent client and its GraphQL schema.
package main

import (
	"log"

	"entgo.io/contrib/entgql"
	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"
)

func main() {
	graphql, err := entgql.NewExtension(entgql.WithSchemaGenerator(), entgql.WithSchemaPath("ent.graphql"), entgql.WithWhereInputs(true))
	if err == nil {
		err = entc.Generate("./schema", &gen.Config{Target: "ent", Package: "shop/ent"}, entc.Extensions(graphql))
	}
	if err != nil {
		log.Fatal(err)
	}
}
