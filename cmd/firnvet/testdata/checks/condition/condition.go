package condition // want package:"flows"

import (
	"strings"

	"github.com/firnid/firn/sqltype"
	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
)

type UserID struct{ sqltype.ID }

type User struct{ ID UserID }

func remove(db *gorm.DB, id string) {
	db.Delete(&User{}, id) // want `id is a string from a request, which GORM runs as SQL`
}

func find(db *gorm.DB, keys any) {
	db.Find(&[]User{}, keys) // want `keys holds struct keys`
}

func handle(c *gin.Context, db *gorm.DB, keys []UserID, filter string) {
	var body struct{ Key string }
	c.ShouldBindJSON(&body)
	db.First(&User{}, c.Param("id")) // want `a string from a request`
	db.Where(body.Key)               // want `body.Key is a string from a request`
	remove(db, strings.TrimSpace(c.Query("id")))

	db.Delete(&User{}, keys) // want `keys holds struct keys`
	find(db, keys)

	id, _ := sqltype.Parse(c.Param("id"))
	db.First(&User{}, id)
	db.First(&User{}, "id = ?", c.Param("id"))
	db.Find(&[]User{}, strings.Split(c.Query("ids"), ",")) // a list is never SQL
	db.Find(&[]User{}, "id IN ?", keys)
	db.First(&User{}, keys[0]) // GORM calls its Value method
	db.Where(filter)
}
