//go:build ignore

// This program generates the client.
package main

import (
	"log"

	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"

	"github.com/firnid/firn/entid/extension"
)

func main() {
	config := &gen.Config{Features: []gen.Feature{gen.FeatureUpsert}}
	config.Target, config.Package = "../generated/club/ent", "github.com/firnid/firn/integration/generated/club/ent"
	if err := entc.Generate("./schema", config, entc.Extensions(extension.New())); err != nil {
		log.Fatal(err)
	}
}
