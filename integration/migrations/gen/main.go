// Gen writes gorm.io/gen's model and queries for a table with string IDs.
package main

import (
	"log"

	"gorm.io/driver/sqlite"
	"gorm.io/gen"
	"gorm.io/gorm"
)

func main() {
	db, err := gorm.Open(sqlite.Open("file:gen?mode=memory&cache=shared"))
	if err != nil {
		log.Fatal(err)
	}
	if err := db.Exec("CREATE TABLE orders (id INTEGER PRIMARY KEY, user_id BIGINT NOT NULL, item TEXT NOT NULL)").Error; err != nil {
		log.Fatal(err)
	}

	g := gen.NewGenerator(gen.Config{OutPath: "../generated/gormgen/query", Mode: gen.WithoutContext})
	g.UseDB(db)
	g.WithImportPkgPath("github.com/firnid/firn/sqltype")
	g.ApplyBasic(g.GenerateModel("orders", gen.FieldType("id", "sqltype.ID"), gen.FieldType("user_id", "sqltype.ID")))
	g.Execute()
}
