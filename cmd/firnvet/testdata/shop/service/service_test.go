package service_test

import "shop/model"

var owner uint = 7

var _ = model.Order{UserID: owner}
