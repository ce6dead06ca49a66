package model

import "gorm.io/gorm"

type User struct {
	gorm.Model
	Name   string
	Orders []Order
}

type Order struct {
	gorm.Model
	UserID   uint   `json:"userId"`
	Coupon   *uint  `json:"coupon"`
	Seller   uint64 `json:"seller,string"`
	Referrer int    `json:"referrer"`
	Count    int    `json:"count"`
}

type Setting struct {
	gorm.Model //firnvet:ignore it keeps auto-increment
}
