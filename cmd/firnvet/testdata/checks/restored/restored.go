package restored // want package:"flows"

import (
	"github.com/firnid/firn/gormid"
	"gorm.io/datatypes"
	"gorm.io/driver/mysql"
	"gorm.io/gorm"
)

func open(db *gorm.DB) {
	db.Use(gormid.New())
	db.Dialector = gormid.Dialector(db)
	db.Exec("UPDATE posts SET doc = ?", datatypes.JSON("{}"))
	_ = db.Migrator().(mysql.Migrator)
}
