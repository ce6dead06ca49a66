//go:build ignore

// This is the Ent page's entc.go, which the tests run in a new module.
package main

import (
	"log"

	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"

	"github.com/firnid/firn/entid/extension"
)

func main() {
	config := &gen.Config{Features: []gen.Feature{gen.FeatureUpsert}} // your features, if any
	if err := entc.Generate("./ent/schema", config, entc.Extensions(extension.New())); err != nil {
		log.Fatal(err)
	}
}
