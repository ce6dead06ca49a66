package numbers // want package:"flows"

import (
	"strconv"

	"gorm.io/gorm"
)

type User struct {
	gorm.Model
	BossID uint `json:"boss"`
	Boss   *User
	MateID int32 // want `User.MateID holds an ID in type int32, which has only 32 bits: use int64`
	Mate   *User
}

func find(db *gorm.DB, s string) {
	id, _ := strconv.ParseUint(s, 10, 32) // want `parse 64`
	db.First(&User{}, id)
}
