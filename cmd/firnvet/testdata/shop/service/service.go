package service

import (
	"gorm.io/gorm"

	"shop/model"
)

type Orders struct{ DB *gorm.DB }

func (o Orders) Cancel(ids []int, limit int) {
	o.DB.Limit(limit).Delete(&model.Order{}, ids)
}

func (o Orders) OfUser(limit, user, page int) (orders []model.Order) {
	o.DB.Where("user_id = ?", user).Limit(limit * page).Find(&orders)
	return orders
}

func Sell(by model.User) model.Order {
	return model.Order{Model: gorm.Model{ID: 1}, Seller: uint64(by.ID)}
}

func (o Orders) Before(since uint) (orders []model.Order) {
	o.DB.Where("orders.id < ?", since).Find(&orders)
	return orders
}
