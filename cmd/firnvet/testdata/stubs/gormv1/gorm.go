package gorm

type Model struct {
	ID uint `gorm:"primary_key"`
}
