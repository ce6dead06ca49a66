package migrate // want package:"flows"

import (
	"github.com/firnid/firn/gormid"
	"gorm.io/gorm"
)

type User struct{ gorm.Model }

type Member struct{ gormid.Model }

func (Member) TableName() string { return "members" }

type store struct{ *gorm.DB }

func open(db *gorm.DB, s store) {
	db.Use(gormid.New(gormid.WithIntegerKeys()))
	db.AutoMigrate(&User{})                 // want `call gormid.Migrator\(db\).AutoMigrate`
	db.Table("people").AutoMigrate(&User{}) // want `GORM's own AutoMigrate`
	s.AutoMigrate(&User{})                  // want `GORM's own AutoMigrate`
	db.Migrator().AutoMigrate(&User{})      // want `GORM's own AutoMigrate`
	plain, careful := db.Migrator(), gormid.Migrator(db)
	plain.CreateTable(&User{}) // want `call gormid.Migrator\(db\).CreateTable`

	careful.CreateTable(&User{})
	db.Table("members").Create(map[string]any{})
	gormid.Migrator(db).AutoMigrate(&User{})
}
