package foreignkey // want package:"flows"

import (
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
	"gorm.io/gorm"
)

type User struct {
	gormid.Model
	Code     string
	Cards    []Card
	Notes    []*Note `gorm:"foreignKey:Writer"`
	Pictures []Image `gorm:"polymorphic:Owner"`
	Badges   []Badge `gorm:"foreignKey:Holder;references:Code"`
	BossID   *uint   // want `the foreign key BossID has type uint, but its key User.ID is an ID`
	Boss     *User
}

type Card struct {
	gormid.Model
	UserID string // want `the foreign key UserID has type string`
}

type Note struct {
	gormid.Model
	Writer int64 // want `the foreign key Writer has type int64`
}

type Image struct {
	OwnerID int32 // want `the foreign key OwnerID has type int32`
}

type Badge struct{ Holder string }

type Shop struct{ ID sqltype.Of[Shop] }

type Legacy struct{ gorm.Model }

type Halfway struct {
	gorm.Model // want `the key of gorm.Model`
}

type Order struct {
	ID       sqltype.ID `gorm:"primaryKey"`
	BuyerID  sqltype.NullID
	Buyer    User
	SellerID sqltype.ID
	Seller   Shop
	ShopID   sqltype.Of[User] // want `the foreign key ShopID has type sqltype.Of\[User\], .*: use sqltype.Of\[Shop\]`
	Shop     Shop
	PayerID  sqltype.Base58ID // want `the foreign key PayerID`
	Payer    User
	OldID    sqltype.ID // want `the foreign key OldID is an ID, but its key Halfway.ID has type uint`
	Old      Halfway
	OlderID  uint
	Older    Legacy
}

// Visit declares no association, so only names and queries show what it holds.
type Visit struct {
	ID        sqltype.ID `json:"id" gorm:"primaryKey"`
	OrderID   uint       `json:"order"`  // want `Visit.OrderID puts an ID`
	ParentID  uint       `json:"parent"` // want `Visit.ParentID puts an ID`
	CreatedBy uint       `json:"by"`     // want `Visit.CreatedBy puts an ID`
	Guide     uint       `json:"guide"`  // want `Visit.Guide puts an ID`
	Driver    uint       `json:"driver"` // want `Visit.Driver puts an ID`
	TraceID   uint       `json:"trace"`
	Rank      uint       `json:"rank"`
}

type request struct {
	Inline  int   `json:"a"` // want `request.Inline`
	In      []int `json:"b"` // want `request.In `
	Plucked []int `json:"c"` // want `request.Plucked`
	Any     int   `json:"d"` // want `request.Any`
	Joined  int   `json:"e"` // want `request.Joined`
	Rank    int   `json:"f"`
	Legacy  int   `json:"g"`
}

func (r request) key() any { return r.Any }

type summary struct {
	ID   int `json:"id"` // want `summary.ID`
	Rank int `json:"rank"`
}

func queries(db *gorm.DB, r request, id sqltype.ID) {
	db.First(&Visit{}, r.Inline)
	db.Delete(&Visit{}, r.key())
	db.Where("rank > ? AND `id` IN (?)", r.Rank, r.In).Find(&[]Visit{})
	db.Table("visits v").Where("v.order_id = ?", r.Joined)
	db.Where("id = ?", r.Legacy).First(&Legacy{})

	visits := db.Model(&Visit{})
	visits.Pluck("id", &r.Plucked)
	visits.Update("guide", id)
	visits.Updates(map[string]any{"driver": id, "rank": r.Rank})
	visits.Scan(&summary{})
}

type Plan struct{ ID sqltype.Of[Plan] }

func (*Plan) IDPrefix() string { return "plan" }

type Contract struct {
	ID     sqltype.ID `gorm:"primaryKey"`
	PlanID sqltype.ID // want `the foreign key PlanID .*: use sqltype.Of\[Plan\]`
	Plan   Plan
	NextID *sqltype.Of[Plan]
	Next   *Plan
}
