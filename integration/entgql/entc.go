//go:build ignore

// This program generates the Ent client and its GraphQL schema.
package main

import (
	"log"

	"entgo.io/contrib/entgql"
	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"

	"github.com/firnid/firn/entid/extension"
)

func main() {
	graphql, err := entgql.NewExtension(
		entgql.WithSchemaGenerator(),
		entgql.WithSchemaPath("ent.graphql"),
		entgql.WithWhereInputs(true),
		entgql.WithConfigPath("gqlgen.yml"),
	)
	if err != nil {
		log.Fatal(err)
	}
	config := &gen.Config{Target: "../generated/tasks/ent", Package: "github.com/firnid/firn/integration/generated/tasks/ent"}
	if err := entc.Generate("./schema", config, entc.Extensions(graphql, extension.New())); err != nil {
		log.Fatal(err)
	}
}
