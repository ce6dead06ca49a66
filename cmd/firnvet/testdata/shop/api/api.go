package api

import (
	"strconv"

	"github.com/gin-gonic/gin"

	"shop/model"
	"shop/request"
	"shop/service"
)

var orders service.Orders

func Cancel(c *gin.Context) {
	var req request.Cancel
	c.ShouldBindJSON(&req)
	orders.Cancel(req.Orders, req.Limit)
}

func List(c *gin.Context) {
	user, _ := strconv.ParseUint(c.Param("user"), 10, 32)
	c.JSON(200, gin.H{"user": user, "orders": orders.OfUser(10, int(user), 1)})
}

func toInt(s string) (int, error) { return strconv.Atoi(s) }

func Search(c *gin.Context) {
	var filter model.Order
	filter.Referrer, _ = toInt(c.Query("referrer"))
	filter.Count, _ = toInt(c.Query("count"))
	orders.DB.First(&model.User{}, filter.Referrer)
}
