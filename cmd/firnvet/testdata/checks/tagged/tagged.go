package tagged // want package:"flows"

import "gorm.io/gorm"

type User struct {
	gorm.Model `firn:"fill"`
}

func open(db *gorm.DB) {
	db.AutoMigrate(&User{}) // want `GORM's own AutoMigrate`
}
