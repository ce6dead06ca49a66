// Package app has a finding on each line that ends with "// found".
package app

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"
	"github.com/labstack/echo/v4"
	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

type User struct {
	gorm.Model // found
	Orders     []Order
}

type Order struct {
	ID     sqltype.Of[Order]
	UserID uint // found
	Count  int
}

type server struct{ db *gorm.DB }

func (s server) withGin(c *gin.Context) {
	var body struct {
		Orders []int // found
		Count  int
	}
	_ = c.ShouldBindJSON(&body)
	s.db.Model(&Order{}).Where("id IN ?", body.Orders).Update("count", body.Count)

	var user User
	s.db.First(&user, c.Param("id"))                                 // found, and left
	c.JSON(http.StatusOK, gin.H{"id": user.ID, "count": body.Count}) // found
}

func (s server) withEcho(c echo.Context) error {
	id, err := strconv.ParseInt(c.Param("id"), 10, 32) // found
	if err != nil {
		return err
	}
	orders, err := gorm.G[Order](s.db).Where("user_id = ?", id).Find(context.Background())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, map[string]any{"first": int64(orders[0].ID)}) // found
}

func (s server) withStandardLibrary(w http.ResponseWriter, r *http.Request) {
	s.db.Delete(&Order{}, r.PathValue("id")) // found, and left
	var ids []uint64
	s.db.Model(&User{}).Pluck("id", &ids)
	_ = json.NewEncoder(w).Encode(ids) // found
}
