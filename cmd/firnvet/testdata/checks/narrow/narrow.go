package narrow // want package:"flows"

import (
	"fmt"
	"strconv"

	"example.com/other"
	"github.com/firnid/firn/sqltype"
	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
)

type User struct {
	ID sqltype.Of[User] `gorm:"primarykey"`
}

type session struct {
	user uint32 // want `session.user holds an ID in type uint32, which has only 32 bits`
	age  int32
}

func convert(id sqltype.ID, u User, m other.Message, claims map[string]any, count int64) {
	_ = float64(id) // want `the ID id is converted to float64, which rounds its last digits`
	_ = int32(u.ID) // want `the ID u.ID is converted to int32, which has only 32 bits`
	wide := uint64(id)
	_ = session{user: uint32(wide), age: int32(count)} // want `the ID wide is converted to uint32`

	_ = sqltype.ID(m.ID)                   // want `an ID is made from m.ID, of type int32`
	_ = sqltype.ID(claims["id"].(float64)) // want `an ID is made from .*, of type float64`
	_ = int32(id)                          //firnvet:ignore

	shard := id % 16
	_, _, _, _, _ = int32(shard), int32(id%16), uint8(id>>56), uint32(id)%16, int(id)
	_ = sqltype.ID(int32(7))
}

func parse(db *gorm.DB, s string, id sqltype.ID) {
	small, _ := strconv.ParseUint(s, 10, 32) // want `an ID is parsed as 32 bits`
	db.First(&User{}, small)
	f, _ := strconv.ParseFloat(s, 64)
	_ = sqltype.ID(f) // want `an ID is made from f`

	strconv.ParseInt(id.String(), 10, 16)         // want `an ID is parsed as 16 bits`
	strconv.ParseFloat(strconv.Itoa(int(id)), 64) // want `text that can be an ID is parsed as a float`

	whole, _ := strconv.ParseInt(s, 10, 64)
	db.First(&User{}, whole)
	limit, _ := strconv.ParseInt(s, 10, 32)
	db.Limit(int(limit))
}

func export(db *gorm.DB, column string) {
	var rows []map[string]any
	db.Table("users").Find(&rows)
	for _, row := range rows {
		strconv.ParseFloat(fmt.Sprintf("%v", row[column]), 64) // want `text that can be an ID`
		strconv.ParseFloat(fmt.Sprint(row["price"]), 64)
	}
}

type mapClaims map[string]any

func entries(c *gin.Context, claims mapClaims, id sqltype.ID) {
	_ = sqltype.ID(claims["user"].(float64)) // want `an ID is made from`
	_ = int64(claims["user"].(float64))      // want `an ID is made from`
	_ = int64(claims["exp"].(float64))

	c.Set("owner", int64(id))
	_ = int32(c.MustGet("owner").(int64)) // want `converted to int32`
	_ = int32(c.MustGet("count").(int64))
}
