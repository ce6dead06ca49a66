package model

import "gorm.io/gorm"

// Base is shared, so its key alone does not tell the table.
type Base struct {
	ID uint `gorm:"primaryKey"`
}

type NodeID uint64

func (id NodeID) Uint64() uint64 { return uint64(id) }

type (
	Person struct {
		Base
		Age    int
		Orders []Order
	}
	Order struct {
		Base
		PersonID uint
	}
	Node   struct{ ID NodeID }
	Role   struct{ gorm.Model }
	Policy struct{ gorm.Model }
	Legacy struct{ Base }
	Tag    struct {
		Code int `gorm:"primaryKey"`
	}
	// PersonSearch is a request, and no table.
	PersonSearch struct {
		Person
		Page int
	}
)

func (Tag) TableName() string { return "labels" }

func Models() []any { return []any{&Person{}, &Node{}, &Role{}, &Policy{}, &Legacy{}} }
